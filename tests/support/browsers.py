"""Chromium and Firefox behind one small interface, which works the page with a real pointer and keyboard."""

import json
import socket
import time
import warnings
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # It imports telnetlib.
    from marionette_driver.keys import Keys
    from marionette_driver.marionette import Marionette

# The point at which to click the first element that matches: its centre, or for a line the middle of its course.
POINT = """((selector, text) => {
  const named = (one) => [one, ...one.querySelectorAll("text")].some((part) => part.textContent === text);
  const found = [...document.querySelectorAll(selector)].find((one) => text === null || named(one));
  if (!found) throw new Error(`Nothing matches ${selector} ${text}`);
  if (found instanceof HTMLElement) found.scrollIntoView({ block: "nearest" });
  const course = found.querySelector(".target");
  const { x, y, width, height } = found.getBoundingClientRect();
  const middle = course?.getPointAtLength(course.getTotalLength() / 2).matrixTransform(course.getScreenCTM());
  return middle ? [middle.x, middle.y] : [x + Math.min(width / 2, 60), y + Math.min(height / 2, 10)];
})"""


def data_of(file):
    """What a page was given to draw."""
    return json.loads(file.read_text().partition('type="application/json">')[2].partition("</script>")[0])


class Browser:
    """Each action returns once the page has finished drawing."""

    def open(self, url, width=1440):
        self._load("about:blank")
        self._resize(width, 900)
        self._load(url)
        return self._settled()

    def click(self, selector, text=None, count=1):
        self._click(*map(round, self.evaluate(f"{POINT}({json.dumps(selector)}, {json.dumps(text)})")), count)
        return self._settled()

    def press(self, *keys):
        for key in keys:
            self._press(key)
            self._settled()
        return self

    def search(self, text):
        return self.press("/", *text)

    def back(self):
        before = self.url
        self.evaluate("history.back()")
        self.wait_for(f"location.href !== {json.dumps(before)}")
        return self._settled()

    @property
    def url(self):
        return self.evaluate("location.href")

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map((one) => one.textContent)")

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def wait_for(self, condition):
        deadline = time.monotonic() + 60
        while not self.evaluate(condition):
            assert time.monotonic() < deadline, condition
            time.sleep(0.02)

    def _settled(self):
        self.wait_for("document.getElementById('picture').getAttribute('aria-busy') === 'false'")
        return self


class Chromium(Browser):
    """It also notes each error, and each request for anything but the page itself."""

    def __init__(self, page):
        self.page, self.faults = page, []
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("console", lambda message: message.type == "error" and self.faults.append(message.text))
        page.on("request", lambda request: request.is_navigation_request() or self.faults.append(request.url))

    def evaluate(self, expression):
        return self.page.evaluate(expression)

    def _load(self, url):
        self.page.goto(url)

    def _resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})

    def _click(self, x, y, count):
        self.page.mouse.click(x, y, click_count=count, delay=20)

    def _press(self, key):
        self.page.keyboard.press(key)


class Firefox(Browser):
    """Playwright drives only its own build of Firefox, so the system's is driven through Marionette."""

    KEYS = {  # noqa: RUF012
        "Enter": Keys.RETURN,
        "Tab": Keys.TAB,
        "Escape": Keys.ESCAPE,
        "ArrowDown": Keys.ARROW_DOWN,
        "ArrowUp": Keys.ARROW_UP,
        "ArrowLeft": Keys.ARROW_LEFT,
    }

    def __init__(self, client):
        self.client, self.faults = client, []

    def evaluate(self, expression):
        return self.client.execute_script(f"return {expression}", sandbox=None)

    def _load(self, url):
        self.client.navigate(url)

    def _resize(self, width, height):
        self.client.set_window_rect(width=width, height=height + 90)  # The toolbars take that much.

    def _click(self, x, y, count):
        pointer = self.client.actions.sequence("pointer", "mouse", {"pointerType": "mouse"}).pointer_move(x, y)
        for _ in range(count):
            pointer.click()
        pointer.perform()
        self.client.actions.release()  # Otherwise the next click would count as this one's second.

    def _press(self, key):
        self.client.actions.sequence("key", "keyboard").send_keys(self.KEYS.get(key, key)).perform()


@contextmanager
def chromium(program):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])
        yield Chromium(browser.new_page(permissions=["clipboard-read", "clipboard-write"]))


@contextmanager
def firefox(program, folder):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    client = Marionette(bin=program, port=port, headless=True, workspace=str(folder), gecko_log=str(folder / "log"))
    try:
        client.start_session()
        yield Firefox(client)
    finally:
        profile = client.instance.profile
        client.cleanup()
        profile.cleanup()
