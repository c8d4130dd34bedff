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
  $("submit").disabled = $("check").disabled = true;
  try {
    // A browser reports a refusal in mid-upload as a broken connection.
    const bytes = body.getAll("file").reduce((sum, file) => sum + file.size, 0);
    if (bytes > form.dataset.mostBytes) throw new Error(`too large: the files may take up to ${form.dataset.most}`);
    const answer = await call("POST", "/api/jobs", body);
    if (checkOnly) Object.assign($("plan"), { hidden: false, textContent: answer.plan || "No mistake was found." });
    else location.assign("/jobs/" + answer.id);
  } catch (error) {
    Object.assign($("problem"), { hidden: false, textContent: error.message });
    showLine(job, name.value, error.message);
  }
  $("submit").disabled = $("check").disabled = false;
}

async function press({ target }) {
  const { copy, ask, delete: id } = target.dataset;
  if (copy) {
    await navigator.clipboard.writeText(copy);
    target.textContent = "Copied";
  } else if (id && (!ask || confirm(ask))) {
    target.disabled = true;
    await call("DELETE", "/api/jobs/" + id).catch((error) => alert(error.message));
    location.assign(ask ? "/" : location.pathname);
  }
}

async function refresh() {
  const response = await fetch(location.href);
  if (response.redirected || response.status === 404) location.reload();
  if (!response.ok) return;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("main");
  const panes = () => [...document.querySelectorAll("main .scroll, main pre")];
  const positions = panes().map((pane) => pane.scrollTop);
  document.querySelector("main").replaceWith(fresh);
  panes().forEach((pane, i) => (pane.scrollTop = positions[i] ?? 0));
}

document.addEventListener("click", press);
const form = $("job");
if (form) {
  form.addEventListener("submit", submit);
  $("load").addEventListener("change", async ({ target: { files } }) => {
    form.elements.name.value = files[0].name;
    form.elements.job.value = await files[0].text();
    form.elements.job.dispatchEvent(new Event("input"));
  });
}
if ($("map")) (await import("./earth.js")).connect(form.elements.job);
while ($("live")) {
  await new Promise((wake) => setTimeout(wake, 1000));
  // The server may be restarting. A reader who has selected text keeps it.
  if (!document.hidden && getSelection().isCollapsed) await refresh().catch(() => {});
}
