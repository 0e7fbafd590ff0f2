// Keeps what is typed through a reload, and copies it to a box that grows on paper.
{
  const boxes = [...document.querySelectorAll("#name, textarea")];
  const key = (box) => `bugbot ${location.pathname} ${box.id}`;

  const withStore = (use) => {
    try {
      use(localStorage);
    } catch {
      document.getElementById("kept").textContent = "This browser cannot keep what you type. Print before you close it.";
    }
  };
  const copyForPaper = (box) => {
    if (box.matches("textarea")) box.nextElementSibling.textContent = box.value;
  };

  for (const box of boxes) {
    withStore((store) => (box.value = store.getItem(key(box)) ?? ""));
    copyForPaper(box);
    box.oninput = () => {
      copyForPaper(box);
      withStore((store) => store.setItem(key(box), box.value));
    };
  }
  document.getElementById("print").onclick = () => print();
  document.getElementById("clear").onclick = () => {
    if (!confirm("Clear your name and all your answers?")) return;
    for (const box of boxes) {
      box.value = "";
      box.oninput();
    }
  };
}
