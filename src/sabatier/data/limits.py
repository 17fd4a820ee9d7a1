"""The largest inputs that are read. Each is far above real use."""

MAX_ATOMS = 200_000  # in one structure
MAX_UNPACKED_BYTES = 64 * 2**30  # of one archive
MAX_MEMBERS = 2_000_000  # files in one archive
MAX_TEXT_LENGTH = 64 * 2**20  # characters of structure text in one request
