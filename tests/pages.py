"""What a person does on the studio's page."""


def choose(page, drop_down, choice):
    page.click(drop_down)
    page.get_by_role("option", name=choice, exact=True).click()


_ON_THE_MAP = """async ([x, y]) => {
  const [{ latest }, { drawWorld }] = [await import("./link.js"), await import("./map.js")];
  const canvas = document.getElementById("map");
  const box = canvas.getBoundingClientRect();
  const { at } = drawWorld(canvas, latest.state.robot.world, latest.frame.pose);
  return [latest.frame.pose, [x, y]].map(at).map(([left, top]) => [box.x + left, box.y + top]);
}"""


def drag_robot(page, x, y):
    robot, there = page.evaluate(_ON_THE_MAP, [x, y])
    page.mouse.move(*robot)
    page.mouse.down()
    page.mouse.move(*there)
    page.mouse.up()
