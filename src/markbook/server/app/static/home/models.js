// @ts-check
// The first download of the models, at the foot of any page. Asking after it also keeps a book open.

import { t } from "../language.js";
import { byId, handling } from "../page.js";
import { get, post } from "../requests.js";
import { browse } from "./folders.js";

const megabytes = (bytes) => Math.round(bytes / 1e6);

/** @param {Download} download */
function show({ name, is_running, done, total, failure }) {
  byId("models").hidden = !is_running && !failure;
  byId("models-said").hidden = byId("models-bar").hidden = !is_running;
  byId("models-why").hidden = byId("models-again").hidden = !failure;
  if (byId("models-why").textContent !== failure) byId("models-why").textContent = failure;
  const sizes = { name: name?.split("/").pop(), done: megabytes(done), total: megabytes(total) };
  byId("models-said").textContent = sizes.total
    ? t("Fetching the model {name}, once only: {done} of {total} MB. You can mark meanwhile.", sizes)
    : t("Fetching the model {name}, once only. You can mark meanwhile.", sizes);
  if (sizes.total) byId("models-bar").value = done / total;
  else byId("models-bar").removeAttribute("value");
  document.body.style.setProperty("--models-height", `${byId("models").offsetHeight}px`);
}

/** Gives the function that stops it. */
export function watchModels() {
  const [form, dialog] = [byId("models-form"), byId("models-source")];
  /** @type {Download} */
  let latest;
  let timer = 0;
  const take = (download, wait) => {
    show((latest = download));
    clearTimeout(timer);
    timer = setTimeout(look, wait);
  };
  const look = () =>
    get("api/models").then(
      (download) => timer >= 0 && take(download, download.is_running ? 500 : 2000),
      () => timer >= 0 && (timer = setTimeout(look, 5000)),
    );
  const tryAgain = async (kind, place) => take(await post("api/models", { kind, place }), 300);

  form.onchange = () => {
    byId("models-mirror").hidden = form.kind.value !== "mirror";
    byId("models-folder").hidden = form.kind.value !== "folder";
  };
  form.onsubmit = handling(async () => {
    const failure = await tryAgain(form.kind.value, form[form.kind.value]?.value ?? "").catch((error) => error);
    Object.assign(byId("models-refused"), { hidden: !failure, textContent: failure?.message });
    if (!failure) dialog.close();
  });
  byId("models-again").onclick = handling(() => tryAgain(latest.kind, latest.place));
  byId("models-cancel").onclick = () => dialog.close();
  byId("models-choose").onclick = handling(async () => {
    form.kind.value = latest.kind;
    if (latest.place) form[latest.kind].value = latest.place;
    byId("models-commands").textContent = latest.commands.join("\n");
    form.onchange();
    dialog.showModal();
    // Only a course's app is sure to be on her own computer.
    if (byId("home") || byId("quit"))
      await browse(form.folder, "models-folders", byId("home") ? "../../" : "");
  });
  look();
  return () => {
    clearTimeout(timer);
    timer = -1;
  };
}
