"""The style sheet under every report: of bags, and of an evaluation."""

STYLE = """
:root { --page: #fff; --card: #f4f6f9; --ink: #1c2330; --soft: #596377; --line: #dde2ea;
  --unassisted: #b45f1b; --assisted: #1f62c4; color-scheme: light dark; }
@media (prefers-color-scheme: dark) {
  :root { --page: #12161e; --card: #1c2330; --ink: #e8ebf1; --soft: #a0a9ba; --line: #303949;
    --unassisted: #eda15c; --assisted: #72acff; } }
* { box-sizing: border-box; }
body { max-width: 70rem; margin: 0 auto; padding: 2rem 1.25rem 3rem; color: var(--ink);
  background: var(--page); font: 16px/1.5 system-ui, sans-serif; }
h1 { margin: 0; font-size: 1.9rem; line-height: 1.2; }
h2 { margin: 2.5rem 0 .25rem; font-size: 1.2rem; }
p { margin: .4rem 0; }
h1, p, dd { overflow-wrap: anywhere; }
small, figcaption, dt, .soft, thead th { color: var(--soft); }
.soft, figcaption { font-size: .9rem; }
.notice { margin: 1rem 0; padding: .6rem .9rem; background: var(--card);
  border-left: 4px solid var(--soft); }
.unassisted { color: var(--unassisted); }
.assisted { color: var(--assisted); }
.cards { display: grid; grid-template-columns: repeat(auto-fit, minmax(16rem, 1fr)); gap: 1rem; }
.card { display: grid; grid-template-columns: 1fr 1fr; gap: 0 .5rem; padding: .9rem 1.1rem;
  background: var(--card); border-radius: .5rem; }
.card h3 { grid-column: 1 / -1; margin: 0 0 .3rem; font-size: 1rem; }
.card b { display: block; font-size: 1.7rem; line-height: 1.2; white-space: nowrap; }
figure { margin: 1.5rem auto 0; max-width: 804px; }
img { display: block; width: 100%; margin-bottom: .5rem; border-radius: .5rem; }
.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-size: .9rem;
  font-variant-numeric: tabular-nums; }
th, td { padding: .2rem .9rem .2rem 0; text-align: left; }
td { white-space: nowrap; }
td.causes { white-space: normal; }
td.causes span { white-space: nowrap; }
thead th { padding-top: .6rem; font-weight: 500; vertical-align: bottom; }
tbody { border-top: 1px solid var(--line); }
tbody th { font-weight: 600; min-width: 10rem; max-width: 15rem; overflow-wrap: break-word; }
tbody th small { display: block; font-weight: 400; }
tbody tr:first-child td { padding-top: .5rem; }
tbody tr:last-child td { padding-bottom: .5rem; }
.axis { display: flex; justify-content: space-between; font-size: .75rem; }
.plot { position: relative; width: 100%; min-width: 9rem; height: 1.1rem;
  border-right: 1px solid var(--line);
  background: linear-gradient(to right, var(--line) 1px, transparent 1px) 0 0 / 25% 100%; }
.plot i, .plot b { position: absolute; top: 50%; background: currentColor; }
.plot i { height: 4px; margin-top: -2px; opacity: .5; }
.plot b { width: 10px; height: 10px; margin: -5px; border-radius: 50%; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .15rem 1.5rem; font-size: .9rem; }
dd { margin: 0; }
"""
