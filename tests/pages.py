"""What a person does on the studio's page."""


def choose(page, drop_down, choice):
    page.click(drop_down)
    page.get_by_role("option", name=choice, exact=True).click()
