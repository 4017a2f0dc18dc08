// The page's elements. Whatever the node sends goes in as text, never as markup.

const NOTICE_LASTS = 5000; // ms

export const element = (id) => document.getElementById(id);

// Sets an element's text only if it differs, since each change is a repaint.
export function put(target, text) {
  const node = typeof target === "string" ? element(target) : target;
  if (node.textContent !== String(text)) node.textContent = text;
  return node;
}

export function make(tag, text = "", properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

export function notify(text, done = false) {
  const [notices, notice] = [element("notices"), make("p", text, { className: done ? "" : "refused" })];
  notices.append(notice);
  if (notices.childElementCount > 3) notices.firstChild.remove();
  setTimeout(() => notice.remove(), done ? NOTICE_LASTS : 2 * NOTICE_LASTS);
}

// On a small screen the side panel is a drawer, which covers the views.
export function showDrawer(open) {
  document.body.dataset.drawer = element("menu").ariaExpanded = open;
}

// Whether something stands between the operator and the live scene, so that nothing may drive.
export const covered = () => Boolean(document.querySelector(".covers:not([hidden]), [data-drawer=true]"));

// Opens a small form, whose one answer goes to `answered` only when it is submitted.
export function ask(id, value, answered) {
  const [form, field] = [element(id), element(id).querySelector("input")];
  showDrawer(false);
  form.hidden = false;
  field.value = value;
  field.focus();
  field.select();
  form.onreset = () => (form.hidden = true);
  form.onsubmit = (event) => {
    event.preventDefault();
    form.hidden = true;
    field.blur();
    answered(field.value);
  };
}
