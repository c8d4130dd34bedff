// Browsers run no modules in a page that was opened as a file, so this is a plain script.

if (location.protocol === "file:") {
  const place = location.hash && ` To come to this place, add ${location.hash} to the address.`;
  const textContent = `The viewer needs a server: run terasweep view on this folder, and open the address that it prints.${place}`;
  Object.assign(document.getElementById("failure"), { textContent, hidden: false });
}
