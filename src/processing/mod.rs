//! Turns events into clean text, transcripts, summaries and facts. No database and no files.
