// A user study: where the participant stands, and the forms.

import { element, make, put } from "./panels.js";

const STEPS = [1, 2, 3, 4, 5, 6, 7];

export function showStudy({ participant, title, clock, open, practising, form }, drives, send) {
  document.body.dataset.study = open ? "open" : "between";
  put("participant", participant);
  put("trial", title);
  put("clock", clock);
  put("begin", practising ? "New start" : "Begin").parentNode.hidden = open || !clock;
  const sheet = element("form");
  sheet.hidden = !form || !drives;
  if (!form || sheet.dataset.letter === form.letter) return;
  sheet.dataset.letter = form.letter;
  const names = Object.keys(form.questions);
  sheet.replaceChildren(
    make("h1", `Think of all your trials with method ${form.letter}`),
    ...names.map((name) => scale(name, ...form.questions[name])),
    make("button", "Save the answers", { className: "good wide" }),
  );
  sheet.onsubmit = (event) => {
    event.preventDefault();
    const given = new FormData(sheet);
    send({ type: "form", letter: form.letter, answers: names.map((name) => Number(given.get(name))) });
  };
}

function scale(name, question, low, high) {
  const row = make("div", "", { role: "radiogroup", ariaLabel: question });
  const steps = STEPS.map((value) => {
    const label = make("label", value);
    label.append(make("input", "", { type: "radio", name, value, required: true }));
    return label;
  });
  row.append(make("p", question), make("span", low), ...steps, make("span", high));
  return row;
}
