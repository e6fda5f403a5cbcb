"""What one submission may use. Past a limit, the student's row says so."""

MB = 2**20

FILE_BYTES = 50 * MB  # a file handed in, or written by a student's code
UNZIPPED_BYTES = 200 * MB
FILES = 2000
ZIP_DEPTH = 2
CELLS = 10_000
NOTEBOOK_PARTS = 500_000  # JSON objects: cells, outputs and all that they hold

MEMORY_BYTES = 768 * MB  # for the kernel and all that it starts
PROCESSES = 32  # that a student's code starts
WRITTEN_BYTES = 200 * MB
WRITTEN_FILES = 2000
OPEN_FILES = 256
STEP_SECONDS = 20.0  # of processor time, for one top-level statement or one exercise's cases
STEPS_ASLEEP = 5  # code may wait for this many time limits without using the processor
STEPS_BEFORE_HURRY = 6  # after this many time limits' worth of running, only what the answers need is run
STEPS_BEFORE_GIVING_UP = 30  # and after this many, the hand-in gets no score
RESTARTS = 8
START_SECONDS = 180.0
ANSWER_BYTES = 3 * MB  # one case's answer, which has at most 1 MB before it is escaped
