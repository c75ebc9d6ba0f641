"""What one caller may cost the server, and the others."""

from collections.abc import Callable

from antiphon.server.protocol import CallEnded

MAX_CONNECTIONS = 256  # of any kind: calls, pages and probes
MAX_MESSAGE_BYTES = 64 * 1024
REQUEST_SECONDS = 15  # for an HTTP connection to ask for something
IDLE_SECONDS = 60  # without any message from the caller
MAX_LAG_SECONDS = 0.4  # from a frame's arrival to the end of its step
BEHIND_SECONDS = 2  # a caller this late in reading gets no audio until it catches up
UNREAD_SECONDS = 15  # and one this late is cut off
LEAD_SECONDS = 5  # how far a caller's audio may run ahead of the clock
MAX_BYTES_A_SECOND = 100_000  # twice what uncompressed audio takes
MAX_MESSAGES_A_SECOND = 500

_DRIFT = 1.05  # sound cards keep poor time

Clock = Callable[[], float]


class Allowance:
    """How much a caller may still send: in seconds of audio, and of traffic at the highest rate.

    Both are saved up during a stall, so that what a network held back may arrive all at once.
    """

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._covered = dict.fromkeys(["audio", "messages"], clock())  # up to this time

    def spend_audio(self, seconds: float) -> None:
        self._spend("audio", seconds / _DRIFT)

    def spend_message(self, size: int) -> None:
        self._spend("messages", max(size / MAX_BYTES_A_SECOND, 1 / MAX_MESSAGES_A_SECOND))

    def _spend(self, what: str, seconds: float) -> None:
        now = self._clock()
        self._covered[what] = max(self._covered[what], now - IDLE_SECONDS) + seconds
        if self._covered[what] > now + LEAD_SECONDS:
            raise CallEnded(
                "too_fast", f"{what} sent too fast: over {LEAD_SECONDS} s ahead of time"
            )
