// Changes only what differs, so that focus, open details, selected text and scrolling stay as they are.
function update(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  if (shown.nodeName !== fresh.nodeName || shown.nodeType !== Node.ELEMENT_NODE) {
    shown.replaceWith(fresh);
    return;
  }
  for (const { name } of [...shown.attributes]) {
    if (name !== "open" && !fresh.hasAttribute(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) shown.setAttribute(name, value);
  const old = [...shown.childNodes], next = [...fresh.childNodes];
  next.forEach((child, i) => (i < old.length ? update(old[i], child) : shown.append(child)));
  old.slice(next.length).forEach((child) => child.remove());
}
