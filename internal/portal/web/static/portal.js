// What the portal's pages do: submit a form, cancel or remove a job, and keep a running job's page fresh.
const $ = (id) => document.getElementById(id);

async function call(method, address, body) {
  const response = await fetch(address, { method, body });
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(answer.error ?? response.statusText);
  return answer;
}

// Selects the line that a message such as "job.toml:7: ..." names.
function showLine(text, name, message) {
  const line = message.startsWith(name + ":") && parseInt(message.slice(name.length + 1));
  if (!line) return;
  const lines = text.value.split("\n");
  const end = lines.slice(0, line).join("\n").length;
  text.focus({ preventScroll: true });
  text.setSelectionRange(end - (lines[line - 1] ?? "").length, end);
}

const setBusy = (busy) => ($("submit").disabled = $("check").disabled = busy);

async function submit(event) {
  event.preventDefault();
  const form = event.target;
  const { job, name } = form.elements;
  const checkOnly = event.submitter === $("check");
  const body = new FormData();
  body.set("kind", form.dataset.kind);
  body.set("job", new Blob([job.value]), name.value);
  body.set("dry_run", checkOnly);
  for (const [field, value] of new FormData(form)) {
    if (field === "args" || field === "files_of" || (field === "file" && value.name)) body.append(field, value);
  }
  $("problem").hidden = $("plan").hidden = true;
  setBusy(true);
  try {
    // A browser reports a refusal in mid-upload as a broken connection.
    const bytes = body.getAll("file").reduce((sum, file) => sum + file.size, 0);
    if (bytes > form.dataset.mostBytes) throw new Error(`too large: the files may take up to ${form.dataset.most}`);
    const answer = await call("POST", "/api/jobs", body);
    if (!checkOnly) return location.assign("/jobs/" + answer.id); // still busy, so a second click makes no second job
    Object.assign($("plan"), { hidden: false, textContent: answer.plan || "No mistake was found." });
  } catch (error) {
    Object.assign($("problem"), { hidden: false, textContent: error.message });
    showLine(job, name.value, error.message);
  }
  setBusy(false);
}

async function press({ target }) {
  const { copy, cancel, remove } = target.dataset;
  const complain = (error) => alert(error.message);
  if (copy) {
    await navigator.clipboard.writeText(copy);
    target.textContent = "Copied";
  } else if (cancel) {
    target.disabled = true;
    await call("POST", `/api/jobs/${cancel}/cancel`).catch(complain);
    location.reload();
  } else if (remove && confirm("Remove this job and its results?")) {
    await call("DELETE", `/api/jobs/${remove}`).then(() => location.assign("/"), complain);
  }
}

async function refresh() {
  const response = await fetch(location.href);
  if (response.redirected || response.status === 404) return location.reload();
  if (!response.ok) return;
  update(document.querySelector("main"), new DOMParser().parseFromString(await response.text(), "text/html").querySelector("main"));
}

// Reads a file as terasweep does: UTF-16 by its byte order mark, else UTF-8, else Windows-1252.
async function readText(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.slice(0, 2).join()] ?? "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder("windows-1252").decode(bytes);
  }
}

document.addEventListener("click", press);
const form = $("job");
if (form) {
  form.addEventListener("submit", submit);
  addEventListener("pageshow", ({ persisted }) => persisted && setBusy(false));
  $("load").addEventListener("change", async ({ target: { files } }) => {
    if (!files.length) return;
    form.elements.name.value = files[0].name;
    form.elements.job.value = await readText(files[0]);
    form.elements.job.dispatchEvent(new Event("input"));
  });
}
if ($("map")) (await import("./earth.js")).connect(form.elements.job);
while ($("live")) {
  await new Promise((wake) => setTimeout(wake, 1000));
  if (!document.hidden) await refresh().catch(() => {}); // the server may be restarting
}
