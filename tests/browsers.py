"""Chromium and Firefox behind one interface. Both ask for a dark theme."""

import os
import shutil

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput
from selenium.webdriver.support.wait import WebDriverWait

DRIVERS = {"chromium": "chromedriver", "firefox-esr": "geckodriver"}
_CHROMIUM = (
    "--headless --no-sandbox --disable-gpu --disable-quic --no-first-run --disable-sync "
    "--disable-background-networking --disable-component-update --disable-dev-shm-usage "
    "--blink-settings=preferredColorScheme=0"
).split()
_WATCH = """() => {
  window.faults = [];
  addEventListener("error", (event) => faults.push(event.message));
  addEventListener("unhandledrejection", (event) => faults.push(String(event.reason)));
  addEventListener("securitypolicyviolation", (event) => faults.push(event.blockedURI));
}"""


def _start(name, downloads):
    os.environ["SE_OFFLINE"] = "true"
    is_chromium = name == "chromium"
    options = webdriver.ChromeOptions() if is_chromium else webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = shutil.which(name), True
    driver = shutil.which(DRIVERS[name])
    if is_chromium:
        options.arguments.extend(_CHROMIUM)
        preferences = {
            "download.default_directory": str(downloads),
            "profile.default_content_setting_values.automatic_downloads": 1,
        }
        options.add_experimental_option("prefs", preferences)
        return webdriver.Chrome(options, webdriver.ChromeService(driver))
    options.add_argument("--headless")
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(downloads))
    options.set_preference("browser.download.alwaysOpenPanel", False)
    options.set_preference("layout.css.prefers-color-scheme.content-override", 0)
    return webdriver.Firefox(options, webdriver.FirefoxService(driver))


class Browser:
    def __init__(self, name, downloads):
        self.name, self.driver, self._downloads = name, _start(name, downloads), downloads
        self.run, self._is_phone = self.driver.execute_script, False
        self.driver.script.pin(_WATCH)

    def open(self, address, width=1280, height=900):
        self._is_phone = min(width, height) < 500
        self.driver.get("about:blank")
        self.driver.browsing_context.set_viewport(
            context=self.driver.current_window_handle, viewport={"width": width, "height": height}
        )
        self.driver.get(address)
        return self

    def leave(self):
        """Forget the page's work, and return its faults."""
        faults = self.run("localStorage.clear(); return window.faults")
        self.driver.get("about:blank")
        return faults

    def find(self, selector, index=0):
        return self.driver.find_elements("css selector", selector)[index]

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return [text.strip() for text in self.run(script, selector)]

    def text(self, selector):
        (text,) = self.texts(selector)
        return text

    def rectangle(self, selector, index=0):
        script = "return arguments[0].getBoundingClientRect().toJSON()"
        return self.run(script, self.find(selector, index))

    def click(self, selector, index=0, scroll=True):
        """With a finger, at a phone's size."""
        element = self.find(selector, index)
        if scroll and not selector.startswith(("#box", "#bar")):
            self.run("arguments[0].scrollIntoView({block: 'center'})", element)
            self.settle()
        kind = "touch" if self._is_phone else "mouse"
        actions = ActionBuilder(self.driver, mouse=PointerInput(kind, kind), duration=0)
        actions.pointer_action.move_to(element).pointer_down().pointer_up()
        self.run("window.clicked = false; window.onclick = () => { window.clicked = true; }")
        actions.perform()
        self.wait("window.clicked")

    def point(self, selector, index=0):
        ActionChains(self.driver, duration=0).move_to_element(self.find(selector, index)).perform()

    def press(self, *keys):
        """A name in capitals, such as ENTER, is that key. Other text is typed."""
        typed = (getattr(Keys, key, key) if key.isupper() else key for key in keys)
        ActionChains(self.driver, duration=0).send_keys(*typed).perform()

    def fill(self, selector, text):
        script = "arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input'))"
        self.run(script, self.find(selector), text)

    def settle(self):
        script = "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"
        self.driver.execute_async_script(script)

    def wait(self, condition):
        WebDriverWait(self.driver, 20, 0.02).until(lambda _: self.run(f"return {condition}"))

    def download(self, selector):
        def is_whole(_):
            files = list(self._downloads.iterdir())
            return (
                len(files) == 1 and files[0].suffix in {".txt", ".json"} and files[0].stat().st_size
            )

        self.click(selector)
        WebDriverWait(self.driver, 20, 0.02).until(is_whole)
        (file,) = self._downloads.iterdir()
        data = file.read_bytes()
        file.unlink()
        return data
