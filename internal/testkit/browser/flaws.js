// Lists what makes the page hard to use in its present window.
(() => {
  const SMALLEST = 9;
  const flaws = [];
  const { scrollWidth, clientWidth } = document.documentElement;
  if (scrollWidth > clientWidth) flaws.push(`the page scrolls sideways: ${scrollWidth} pixels in ${clientWidth}`);

  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const { parentElement: element, data } = texts.currentNode;
    if (!data.trim() || !element.checkVisibility() || element.matches("title")) continue;
    const matrix = element.getScreenCTM?.();
    const size = parseFloat(getComputedStyle(element).fontSize) * (matrix ? Math.hypot(matrix.a, matrix.b) : 1);
    if (size < SMALLEST) flaws.push(`a label of ${size.toFixed(1)} pixels: ${data}`);
    if (!matrix) continue;
    const label = element.getBoundingClientRect();
    const sheet = element.ownerSVGElement.getBoundingClientRect();
    if (label.left < sheet.left - 1 || label.right > sheet.right + 1 || label.top < sheet.top - 1 || label.bottom > sheet.bottom + 1) {
      flaws.push(`a label is cut off: ${data}`);
    }
  }
  for (const control of document.querySelectorAll("a, button, input, summary, [onclick], [role=slider]")) {
    if (control.checkVisibility() && control.tabIndex < 0) flaws.push(`out of reach of the keyboard: ${control.textContent}`);
  }
  for (const picture of document.images) {
    if (!picture.naturalWidth) flaws.push(`a picture did not load: ${picture.src.slice(0, 200)}`);
  }
  return flaws;
})();
