"""Files that are written whole or not at all, and the store from which an interrupted run resumes."""

from ibplane._files._archive import Archive, archive_bytes, checking, is_archive_of, read_archive, require
from ibplane._files._atomic import write_file, write_files, writing
from ibplane._files._cache import cache_folder
from ibplane._files._folder import OutputFolder, file_digest
from ibplane._files._records import RecordCache
from ibplane._files._spreadsheet import inert
from ibplane._files._store import Store, code_digest, library_versions
