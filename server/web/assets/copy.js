// Makes each <button data-copies="ID"> copy that element's text. Without scripts it stays hidden.

"use strict";

async function copyText(element) {
  getSelection().selectAllChildren(element);
  try {
    await navigator.clipboard.writeText(element.textContent);
    return true;
  } catch {
    // Pages that come by plain HTTP have no navigator.clipboard.
    return document.execCommand("copy");
  }
}

for (const button of document.querySelectorAll("button[data-copies]")) {
  button.hidden = false;
  button.addEventListener("click", async () => {
    const copied = await copyText(document.getElementById(button.dataset.copies));
    button.textContent = copied ? "Copied" : "Press Ctrl+C";
  });
}
