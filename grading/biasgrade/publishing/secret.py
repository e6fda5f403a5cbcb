"""The instructor's secret, from which each release draws its sealed and hidden cases. A term has one."""

import hmac
import re
import secrets

from biasgrade.lab.release import FOLDER, own_releases
from biaslab.errors import LabError, typed
from biaslab.files.whole import write_whole

FILE = FOLDER / "secret.txt"


def term_secret() -> str:
    """It is made on first use. Each private half holds it too, so it is not lost with its file."""
    if not FILE.exists():
        releases = own_releases()
        _keep(releases[-1].facts["secret"] if releases else secrets.token_hex(32))
    found = re.search(r"\b[0-9a-f]{64}\b", FILE.read_text(encoding="utf-8", errors="replace"))
    if not found:
        raise LabError(f"{FILE} is damaged. Delete it to go on with this term, or run {typed('deal --again')}.")
    return found[0]


def start_new_term() -> None:
    _keep(secrets.token_hex(32))


def derived(secret: str, purpose: str) -> str:
    """It tells nothing of the secret, or of what is derived for another purpose."""
    return hmac.digest(secret.encode("ascii"), purpose.encode("utf-8"), "sha256").hex()


def _keep(secret: str) -> None:
    FOLDER.mkdir(exist_ok=True)
    FOLDER.chmod(0o700)
    write_whole(FOLDER / ".gitignore", "*\n")
    write_whole(FILE, f"{secret}\n")
