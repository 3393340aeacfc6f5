"""Reports in headless Firefox. Debian has no geckodriver, so this speaks Firefox's own protocol, Marionette."""
import contextlib
import json
import os
import socket
import subprocess
import time

from browser import PATIENCE_SECONDS, Page

ELEMENT_KEY = "element-6066-11e4-a52e-4f735466cecf"
PREFERENCES = {
    "marionette.port": 0,  # It picks a free one on loopback, and writes that to its profile.
    "network.dns.disabled": True,
    # These spare it some processes.
    "browser.startup.page": 0, "browser.newtab.preload": False, "browser.newtabpage.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False, "extensions.webextensions.remote": False,
}


class Element(dict):
    """It is also its own reference in the protocol."""

    def __init__(self, driver, reference):
        super().__init__(reference)
        self.driver = driver

    def click(self):
        self.driver.send("ElementClick", id=self[ELEMENT_KEY])

    def send_keys(self, text):
        self.driver.send("ElementSendKeys", id=self[ELEMENT_KEY], text=text)


class Marionette:
    """As much of Selenium's driver as Page uses. A message is its length, a colon and JSON."""

    def __init__(self, stream):
        self.stream = stream
        self.receive()
        self.send("NewSession")

    def receive(self):
        length = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(length)), object_hook=lambda found:
                          Element(self, found) if ELEMENT_KEY in found else found)

    def send(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert not error, error
        return result.get("value") if isinstance(result, dict) else result

    def get(self, url):
        # It would not wait for a page that differs from the last only in its query and fragment.
        self.send("Navigate", url="about:blank")
        self.send("Navigate", url=url)

    def refresh(self):
        self.send("Refresh")

    def execute_script(self, script, *arguments):
        return self.send("ExecuteScript", script=script, args=arguments)


class FirefoxPage(Page):
    def press(self, *keys):
        strokes = [{"type": way, "value": key} for key in "".join(keys) for way in ("keyDown", "keyUp")]
        self.driver.send("PerformActions", actions=[{"type": "key", "id": "keys", "actions": strokes}])


@contextlib.contextmanager
def firefox_page(perflaw):
    profile = perflaw.folder / "firefox"
    profile.mkdir()
    (profile / "user.js").write_text("".join(f"user_pref({json.dumps(name)}, {json.dumps(value)});\n"
                                             for name, value in PREFERENCES.items()))
    port_file, deadline = profile / "MarionetteActivePort", time.monotonic() + PATIENCE_SECONDS
    words = ["firefox-esr", "--headless", "--offline", "--no-remote", "--marionette", "--profile", profile]
    with subprocess.Popen(words, env={**os.environ, "HOME": str(profile)}) as process:
        try:
            while not (port_file.exists() and port_file.read_text()):
                assert process.poll() is None and time.monotonic() < deadline, "Firefox did not start"
                time.sleep(0.05)
            address = ("127.0.0.1", int(port_file.read_text()))
            with socket.create_connection(address, PATIENCE_SECONDS) as link, link.makefile("rwb") as stream:
                yield FirefoxPage(Marionette(stream), perflaw)
        finally:
            process.terminate()
