"""From recordings to text and subtitles. All but `transcribe.py` and `recordings.py` need the extra `speech`."""
