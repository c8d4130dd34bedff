async function refresh() {
  try {
    const response = await fetch(".");
    const text = await response.text();
    if (!response.ok) throw new Error(text);
    update(document.querySelector("main"), new DOMParser().parseFromString(text, "text/html").querySelector("main"));
  } catch (error) {
    document.querySelector(".note").textContent = `This page is out of date: ${error.message}`;
  }
  setTimeout(refresh, 1000);
}

setTimeout(refresh, 1000);
