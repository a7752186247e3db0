// Shows the HTML that Python sends, and reports clicks and typing.

const FILE_PART = 4e6; // bytes. Jupyter's server drops the connection at a message of 10 MB.

const nameOf = (node) => node.dataset?.name;

// Patched in place, so that focus, scroll and the caret outlive a drawing. The fields in `kept` keep their text.
function patch(old, fresh, kept) {
  if (old.nodeName !== fresh.nodeName || old.type !== fresh.type) return old.replaceWith(fresh);
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.nodeValue = fresh.nodeValue);
  const { value, checked } = fresh;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const wanted = fresh.getAttribute(name);
    if (name === "open" || wanted === old.getAttribute(name)) continue;
    if (wanted === null) old.removeAttribute(name);
    else old.setAttribute(name, wanted);
  }
  if (!old.dataset.large) patchChildren(old, fresh, kept);
  const isKept = kept.includes(old.dataset.do) && !old.matches("select");
  if (old.type === "checkbox") old.checked = checked;
  else if (old.matches("[name]") && old.value !== value && !isKept) old.value = value;
}

// Pages and fields are paired by name, so that one keeps the focus when another comes or goes. The rest by place.
function patchChildren(old, fresh, kept) {
  const wanted = [...fresh.childNodes];
  const names = new Set(wanted.map(nameOf));
  [...old.childNodes].filter((node) => nameOf(node) && !names.has(nameOf(node))).forEach((node) => node.remove());
  wanted.forEach((node, place) => {
    const there = old.childNodes[place] ?? null;
    if (there && nameOf(there) === nameOf(node)) patch(there, node, kept);
    else old.insertBefore(node, there);
  });
  while (old.childNodes.length > wanted.length) old.lastChild.remove();
}

const parsed = (innerHTML) => Object.assign(document.createElement("template"), { innerHTML }).content;

function download({ name, text }) {
  const href = URL.createObjectURL(new Blob([text]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

const isField = (node) => node.matches("input, textarea, select");
const isText = (node) => node.matches("textarea, input:not([type])");

// A list shows its current row, and a conversation its last turn, whenever that changes.
function scrollLists(root, shown) {
  for (const list of root.querySelectorAll("[data-shows]")) {
    const row = list.querySelector(list.dataset.shows);
    if (!row || shown.get(list) === list.childElementCount + row.outerHTML) continue;
    shown.set(list, list.childElementCount + row.outerHTML);
    const [outer, inner] = [list.getBoundingClientRect(), row.getBoundingClientRect()];
    if (inner.top < outer.top) list.scrollTop += inner.top - outer.top;
    else if (inner.bottom > outer.bottom) list.scrollTop += Math.min(inner.bottom - outer.bottom, inner.top - outer.top);
  }
}

function render({ model, el }) {
  el.classList.add("wb");
  el.tabIndex = -1;
  el.toggleAttribute("data-lm-suppress-shortcuts", true); // or JupyterLab takes A as "insert a cell"

  // Edits and clicks are numbered messages, which a busy kernel gets in order. Its receipt names the last one.
  const view = `${Math.random()}:`;
  let [sent, answered, lastEdit, lastClick] = [0, 0, 0, 0];
  const awaited = new Set(); // the keys of the buttons whose clicks have no answer yet
  let unsent = null; // the field that is being typed in
  let typedAhead = ""; // for the field that a click is about to bring
  let isPressing = false;
  let [drawnLarge, lastWanted, lastAim] = [null, null, model.get("aim").serial];
  const shownRows = new WeakMap();

  const send = (key, given, files, at) => model.send({ key, given, at, receipt: view + ++sent }, undefined, files);
  const sendEdit = () => {
    if (!unsent) return;
    send(unsent.dataset.do, [unsent.type === "checkbox" ? unsent.checked : unsent.value]);
    [unsent, lastEdit] = [null, sent];
  };
  const sendClick = (pressed, isDouble) => {
    const { cell, repeats } = pressed.dataset;
    const key = pressed.closest("[data-do]").dataset.do;
    if (!repeats && (isDouble || awaited.has(key + cell))) return; // it would land on whatever came next
    sendEdit();
    send(key, cell ? [Number(cell)] : []);
    awaited.add(key + cell);
    lastClick = sent;
  };
  const sendFile = async (input) => {
    const [file] = input.files;
    input.value = ""; // so that the same file can be chosen again
    if (!file) return;
    const { do: key, most } = input.dataset;
    const part = async (at) => [await file.slice(at, at + FILE_PART).arrayBuffer()];
    let at = file.size > most ? file.size : 0; // Python then refuses it unread
    for (; at + FILE_PART < file.size; at += FILE_PART) send("", [], await part(at), at);
    send(key, [file.name], await part(at), at);
  };

  const showLarge = (holder) => {
    if (drawnLarge !== model.get("large") || !holder.firstChild) patchChildren(holder, parsed(model.get("large")), []);
    drawnLarge = model.get("large");
    holder.querySelector("[data-chosen]")?.removeAttribute("data-chosen");
    holder.querySelector(`[data-cell="${holder.dataset.chosenCell}"]`)?.setAttribute("data-chosen", "");
  };
  // What the action aimed at takes the keyboard. Failing that, an element with `data-focus` does when it appears.
  const destination = () => {
    const { serial, selector } = model.get("aim");
    const wanted = el.querySelector("[data-focus]");
    const aimed = serial !== lastAim && el.querySelector(selector);
    const isLost = !el.contains(document.activeElement) || document.activeElement.disabled;
    const isDue = wanted && (isLost || wanted !== lastWanted);
    [lastAim, lastWanted] = [serial, wanted];
    return aimed || (isDue && ((wanted.dataset.focus && wanted.querySelector(wanted.dataset.focus)) || wanted));
  };
  const goTo = (target) => {
    if (target.tabIndex < 0) target.tabIndex = -1;
    target.focus({ preventScroll: true });
    if (model.get("aim").selects && target.matches(model.get("aim").selector)) target.select();
    if (typedAhead && isText(target)) document.execCommand("insertText", false, typedAhead);
    target.closest("[data-focus]")?.scrollIntoView({ block: "nearest" });
    target.scrollIntoView({ block: "nearest" });
    const toolbar = el.firstElementChild; // what is taller than the window may have its head under that
    const isCovered = target.getBoundingClientRect().top < toolbar.getBoundingClientRect().bottom;
    if (isCovered && !toolbar.contains(target)) target.scrollIntoView({ block: "start" });
  };
  const show = () => {
    if (model.get("receipt").startsWith(view)) answered = Number(model.get("receipt").slice(view.length));
    const fresh = parsed(model.get("markup"));
    const typedIn = unsent ? [unsent.dataset.do] : [];
    // A drawing waits if it would take away typing that Python has yet to learn of, or move a button being pressed.
    const losesTyping = typedIn.some((key) => !fresh.querySelector(`[data-do="${CSS.escape(key)}"]`));
    if (answered < lastEdit || losesTyping || isPressing) return;
    const hadFocus = el.contains(document.activeElement);
    const answersClick = awaited.size > 0 && answered >= lastClick;
    patchChildren(el, fresh, [model.get("refused"), ...typedIn]);
    el.querySelectorAll("[data-large]").forEach(showLarge);
    scrollLists(el, shownRows);
    const target = destination();
    const isTyping = unsent || (hadFocus && lastEdit > lastClick && isText(document.activeElement));
    if (hadFocus && target && !isTyping) goTo(target);
    else if (hadFocus && (!el.contains(document.activeElement) || document.activeElement.disabled)) {
      el.focus({ preventScroll: true });
      if (answersClick) el.scrollIntoView({ block: "nearest" }); // the page may have shrunk out of view
    }
    if (answersClick) {
      awaited.clear();
      typedAhead = "";
    }
  };

  el.addEventListener("input", ({ target }) => {
    if (target.type === "file") return sendFile(target);
    if (unsent !== target) sendEdit();
    unsent = target;
    if (target.dataset.live) sendEdit();
  });
  el.addEventListener("change", sendEdit);
  el.addEventListener("focusout", sendEdit);
  el.addEventListener("click", ({ target, detail }) => {
    const pressed = target.closest("button, [data-cell]");
    if (!el.contains(document.activeElement)) el.focus({ preventScroll: true }); // Safari focuses no button
    if (pressed) sendClick(pressed, detail > 1);
  });
  el.addEventListener("pointerdown", ({ target, button }) => {
    isPressing = button === 0 && Boolean(target.closest("button, [data-cell]"));
  });
  const release = () => {
    if (isPressing) setTimeout(show); // after the click
    isPressing = false;
  };

  // The button that a key stands for: the nearest one on the pages around the focus.
  const buttonFor = (key, from) => {
    const around = from.closest(".wb-page, .wb");
    const found = around.querySelector(`[data-key="${CSS.escape(key)}"]:enabled`);
    return found || (around !== el && key !== "enter" && buttonFor(key, around.parentElement));
  };
  const pressedBy = ({ key, target, ctrlKey, metaKey, shiftKey }) => {
    const name = key.toLowerCase();
    if (ctrlKey || metaKey) {
      if (name === "enter") return buttonFor(name, target);
      return (name === "s" || !isText(target)) && buttonFor(`mod+${shiftKey ? "shift+" : ""}${name}`, target);
    }
    if (name === "enter" && target.matches("button, [data-cell]")) return target;
    // Inside `data-submits`, as in a chat, a new line takes Shift+Enter.
    const breaksLine = target.matches("textarea") && (shiftKey || !target.closest("[data-submits]"));
    if (name === "enter") return !breaksLine && !target.matches("summary, a, [type=file]") && buttonFor(name, target);
    return (name === "escape" || !isField(target)) && buttonFor(name, target);
  };
  el.addEventListener("keydown", (event) => {
    event.stopPropagation();
    if (!event.key || event.altKey || event.isComposing) return; // choosing a suggestion has no key
    const isLetter = event.key.length === 1 && !event.ctrlKey && !event.metaKey;
    if (isLetter && awaited.size && !isField(event.target)) {
      typedAhead += event.key;
      return event.preventDefault();
    }
    if (event.key === "Enter" && event.target.matches("input")) sendEdit(); // in JupyterLab it fires no `change`
    const pressed = pressedBy(event);
    if (!pressed) return;
    event.preventDefault();
    sendClick(pressed, event.repeat);
  });

  const closing = new AbortController();
  for (const name of ["pointerup", "pointercancel"]) window.addEventListener(name, release, { signal: closing.signal });
  model.on("change", show);
  model.on("msg:custom", download);
  show();
  return () => {
    closing.abort();
    model.off("change", show);
    model.off("msg:custom", download);
  };
}

export default { render };
