// Shows the HTML that Python sends, and reports clicks.

// Patched in place, so that focus, scroll and half-typed text outlive a refresh.
function patch(old, fresh) {
  if (old.nodeName !== fresh.nodeName || old.dataset?.for !== fresh.dataset?.for) return old.replaceWith(fresh);
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.nodeValue = fresh.nodeValue);
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
    if (name === "value") old.value = value;
  }
  patchChildren(old, fresh);
}

function patchChildren(old, fresh) {
  const [olds, news] = [[...old.childNodes], [...fresh.childNodes]];
  news.forEach((node, index) => (olds[index] ? patch(olds[index], node) : old.append(node)));
  olds.slice(news.length).forEach((node) => node.remove());
}

function render({ model, el }) {
  el.tabIndex = -1;
  const template = document.createElement("template");
  const mark = () => {
    el.querySelector("[data-chosen]")?.removeAttribute("data-chosen");
    el.querySelector(`[data-cell="${model.get("chosen")}"]`)?.setAttribute("data-chosen", "");
  };
  const show = () => {
    const hadFocus = el.contains(document.activeElement);
    template.innerHTML = model.get("html");
    patchChildren(el, template.content);
    mark();
    // Otherwise JupyterLab takes a letter as a command, such as A for a new cell.
    el.toggleAttribute("data-lm-suppress-shortcuts", !!el.querySelector("[data-key], input"));
    if (hadFocus && !el.contains(document.activeElement)) el.focus({ preventScroll: true });
  };
  const report = ({ dataset }) => {
    const inputs = [...el.querySelectorAll("[name]")].filter((each) => each.type !== "checkbox" || each.checked);
    const fields = Object.fromEntries(inputs.map((each) => [each.name, each.value]));
    const click = { do: dataset.do ?? "cell", value: dataset.value ?? dataset.cell ?? "", fields };
    model.send(typed ? { echo: click, view } : click);
  };
  // While the kernel is busy, ipywidgets holds keystrokes back. A click that overtook them would send them to the next
  // parameter, so after typing it first goes to the kernel and back.
  const view = Math.random();
  let typed = false;
  const noteTyping = ({ target }) => (typed ||= !!target.closest(".widget-text, .widget-textarea"));
  document.addEventListener("input", noteTyping);
  const receive = (message) => {
    if (message.download) save(message);
    else if (message.view === view) {
      typed = false;
      model.send(message.echo);
    }
  };
  el.addEventListener("click", ({ target }) => {
    const source = target.closest("[data-do], [data-cell]");
    if (source && !source.matches("select")) report(source);
  });
  el.addEventListener("change", ({ target }) => target.matches("select[data-do]") && report(target));
  el.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
    const { target } = event;
    const key = event.key.toLowerCase();
    const keyed = [...el.querySelectorAll("[data-key]:enabled")].find((each) => each.dataset.key === key);
    const isForKeys = key === "enter" ? target.matches("input") : !target.matches("input, textarea, select");
    const source = key === "enter" && target.matches("[data-do], [data-cell]") ? target : isForKeys && keyed;
    if (!source) return;
    event.preventDefault();
    event.stopPropagation();
    report(source);
  });
  // It tries again, since the view may be still hidden, or not yet on the page.
  const focus = (tries = 20) => {
    const target = el.querySelector("[data-first]") ?? el.querySelector(".wb-call input") ?? el;
    if (target.offsetParent) target.focus();
    else if (tries) setTimeout(focus, 50, tries - 1);
  };
  const save = ({ download, text }) => {
    const href = URL.createObjectURL(new Blob([text]));
    Object.assign(document.createElement("a"), { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  };
  const listeners = { "change:html": show, "change:chosen": mark, "change:focused": () => focus(), "msg:custom": receive };
  Object.entries(listeners).forEach(([event, listener]) => model.on(event, listener));
  show();
  if (model.get("focused")) focus();
  return () => {
    document.removeEventListener("input", noteTyping);
    Object.entries(listeners).forEach(([event, listener]) => model.off(event, listener));
  };
}

export default { render };
