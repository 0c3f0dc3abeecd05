// The links between map and text work without this. It adds the highlighting of both ends and their arrows.
function showChosen() {
  const number = /^#[en](\d+)$/.exec(location.hash)?.[1];
  for (const chosen of document.querySelectorAll(".chosen")) chosen.classList.remove("chosen");
  for (const id of [`e${number}`, `n${number}`]) document.getElementById(id)?.classList.add("chosen");
  for (const arrow of document.querySelectorAll(".arrow")) {
    arrow.classList.toggle("faint", Boolean(number) && !arrow.dataset.ends.split(" ").includes(number));
  }
}
addEventListener("hashchange", showChosen);
showChosen();
