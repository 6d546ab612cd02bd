"""Work outlasts a reload, a second browser tab, an outage and the studio's end. In a real Chromium."""

import shutil

from looks import photo, save
from playwright.sync_api import expect
from studio_page import near

from retint.studio.server import Studio

_HOLD_THE_SIXTH = """() => {
    const send = fetch;
    window.fetch = (address, ...rest) => address.includes("name=6") ? new Promise(() => {}) : send(address, ...rest);
}"""


def test_a_stale_tab_does_not_overwrite_the_others_work(page, open_page, studio, grey):
    page.start_on(grey)
    stale = open_page(studio.url)
    stale.open(grey.name)
    old_state = {"workspace": None, "progress": {}, "downloads": []}
    stale.tab.route("**/state?*", lambda route: route.fulfill(json=old_state))
    page.hint(0.7, 0.1, "#c04040")
    page.main.get_by_label("Saturation").fill("1.5")
    page.saved()

    expect(stale.marks("#c04040")).to_have_count(0)
    stale.tab.mouse.click(*stale.at(0.8, 0.8))
    stale.pick("#4040c0")
    expect(page.marks("#4040c0")).to_have_count(1)
    page.reload()
    for color in ("#c04040", "#4040c0"):
        expect(page.marks(color)).to_have_count(1)
    expect(page.main.get_by_label("Saturation")).to_have_value("1.5")


def test_a_reload_amid_a_drop_keeps_what_was_read_and_names_the_rest(page, tmp_path):
    paths = [save(tmp_path / f"{number}.png", photo(side=40 + number)[..., 1]) for number in range(1, 9)]
    page.tab.evaluate(_HOLD_THE_SIXTH)
    page.drop(*paths)
    expect(page.part("working")).to_contain_text("Reading 6 of 8")
    page.tab.reload()
    expect(page.tiles).to_have_count(5)
    expect(page.toast("notice")).to_contain_text("3 files had not been read when the page was reloaded: 6.png, 7.png")

    page.drop(*paths)
    page.finished(8)


def test_an_erased_hint_returns_with_undo_after_a_reload(page, grey):
    page.start_on(grey)
    page.hint(0.7, 0.1, "#c04040")
    page.hint(0.8, 0.8, "#4040c0")
    page.main.get_by_label("Erase").check()
    page.tab.mouse.click(*page.at(0.7, 0.1))
    expect(page.marks("#c04040")).to_have_count(0)
    page.reload()
    page.button("Undo").click()
    for color in ("#c04040", "#4040c0"):
        expect(page.marks(color)).to_have_count(1)


def test_hints_return_with_their_photo_in_a_later_run_until_they_are_forgotten(
    backbone, open_page, temporary, data, grey, tmp_path
):
    with Studio() as first:
        page = open_page(first.url)
        plain = page.start_on(grey)
        page.hint(0.7, 0.1, "#c04040")
        page.main.get_by_label("Saturation").fill("1.5")
        hinted = page.preview()
    expect(page.tab.locator("#offline")).to_contain_text("has stopped")
    page.tab.close()
    [kept] = [path for path in data.rglob("*") if path.is_file()]
    assert kept.stat().st_size < 500
    assert "path" not in kept.read_text() + kept.name

    with Studio() as second:
        page = open_page(second.url)
        expect(page.part("memory")).to_contain_text("of 1 photo are remembered")
        assert near(page.start_on(shutil.copy(grey, tmp_path / "renamed.jpg")), hinted)
        page.tab.get_by_role("link", name="All photos").click()
        page.tab.once("dialog", lambda dialog: dialog.accept())
        page.button("Forget them").click()
        expect(page.part("memory")).to_be_hidden()
        assert not kept.exists()
        assert near(page.open("renamed.jpg"), plain)
        page.tab.close()


def test_the_outage_message_is_in_sight_and_clears_and_no_hint_is_lost(page, grey):
    page.tab.set_viewport_size({"width": 400, "height": 667})
    page.start_on(grey)
    page.tab.mouse.click(*page.at(0.7, 0.1))
    page.tab.context.set_offline(True)
    page.button("Download photo").click()
    banner = page.tab.locator("#offline")
    expect(banner).to_contain_text("has stopped")
    expect(banner).to_be_in_viewport(ratio=1)
    page.pick("#c04040")

    page.tab.context.set_offline(False)
    expect(banner).to_be_hidden()
    page.reload()
    expect(page.marks("#c04040")).to_have_count(1)


def test_a_data_folder_that_cannot_be_written_is_named_and_work_goes_on(page, grey, data):
    data.write_text("A file is in the folder's place.")
    page.start_on(grey)
    page.hint(0.7, 0.1, "#c04040")
    expect(page.toast("error")).to_contain_text("only until the studio ends")
    page.reload()
    expect(page.marks("#c04040")).to_have_count(1)
