"""The sizes and waits past which a request is refused. docs/reference/service.md states them."""

from markbook.formats.limits import MEGABYTE

BODY_BYTES = 32 * MEGABYTE
REPLY_BYTES = 256 * MEGABYTE  # A question's columns are repeated in each of its answers' rows.
ROWS = 50_000
ROWS_TO_ANALYZE = 500_000
ROWS_TO_ASSEMBLE = 10_000
COLUMNS = 1_000
CELLS = 5_000_000

REQUESTS = 64  # arriving, waiting or being worked on
RETRY_SECONDS = 5
LANES = (15_000, 300_000)  # The sizes that part small, middling and large requests: see `Call.size`.

BODY_SECONDS = 120
SILENT_SECONDS = 10
SECONDS_TO_STOP = 8  # Docker kills a container 10 seconds after asking it to stop.
