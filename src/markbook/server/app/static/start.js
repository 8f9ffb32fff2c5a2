// Moving between the sections.
"use strict";

function currentSection() {
  const name = location.hash.slice(1);
  if (!state.screen?.question) return "files";
  return Object.hasOwn(sections, name) ? name : "mark";
}

async function openSection() {
  const current = currentSection();
  await sections[current].open();
  for (const name of Object.keys(sections)) {
    const link = document.querySelector(`.top a[href="#${name}"]`);
    byId(`page-${name}`).hidden = name !== current;
    link.ariaCurrent = name === current ? "page" : null;
    link.hidden = !state.screen.question && name !== "files";
  }
  if (current === "mark") byId("work").focus({ preventScroll: true });
}

addEventListener("hashchange", handling(openSection));
byId("names").checked = false;
byId("names").onchange = handling(async () => {
  await lookAt({ names: byId("names").checked });
  await openSection();
});
lookAt({}).then(async () => {
  if (state.screen && !state.screen.question) history.replaceState(null, "", "#files");
  if (state.screen) await handling(openSection)();
});
