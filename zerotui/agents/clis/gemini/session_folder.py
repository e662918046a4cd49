"""This module finds the folder in which a Gemini CLI session works. It resumes in no other."""

from pathlib import Path


def session_folder(transcript: str) -> str:
    return (Path(transcript).parents[1] / ".project_root").read_text("utf-8").strip()
