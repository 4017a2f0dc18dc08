// A user study: where the participant stands, the forms, and voiding a trial.

import { ask, element, make, notify, put } from "./dom.js";

const STEPS = [1, 2, 3, 4, 5, 6, 7];
const DRAFT = "draft";

export function showStudy({ participant, title, begins, done, open, practising, form }, drives, send) {
  document.body.dataset.study = open ? "open" : "between";
  put("participant", participant);
  put("trial", title);
  for (const label of document.querySelectorAll(".begin")) put(label, practising ? "New start" : "Begin").parentNode.hidden = !begins;
  put("void", `Void trial ${done}`).hidden = open || !done;
  element("void").onclick = () => {
    put("voiding-title", `Why does trial ${done} not count?`);
    ask("voiding", "", (reason) => send({ type: "void", trial: done, reason }));
  };
  const sheet = element("form");
  sheet.hidden = !form || !drives;
  if (form && sheet.dataset.id !== form.id) layOut(sheet, form, participant, send);
}

// A form's id is that of one participant and one method, so a draft never shows in another's.
function layOut(sheet, { id, letter, questions }, participant, send) {
  const draft = JSON.parse(sessionStorage.getItem(DRAFT));
  const names = Object.keys(questions);
  const answers = () => names.map((name) => Number(new FormData(sheet).get(name)));
  sheet.dataset.id = id;
  put("form-title", `${participant}, think of all your trials with method ${letter}`);
  element("scales").replaceChildren(...names.map((name, index) => scale(name, draft?.id === id && draft.answers[index], ...questions[name])));
  sheet.scrollTop = 0;
  sheet.onchange = () => sessionStorage.setItem(DRAFT, JSON.stringify({ id, answers: answers() }));
  sheet.onsubmit = (event) => {
    event.preventDefault();
    if (!send({ type: "form", id, answers: answers() })) notify("The answers were not saved, since the page is not connected. Try again.");
  };
}

function scale(name, chosen, question, low, high) {
  const row = make("div", "", { role: "radiogroup", ariaLabel: question });
  const steps = STEPS.map((value) => {
    const label = make("label", value);
    label.append(make("input", "", { type: "radio", name, value, required: true, checked: value === chosen }));
    return label;
  });
  row.append(make("p", question), make("span", low), ...steps, make("span", high));
  return row;
}
