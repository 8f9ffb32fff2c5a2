"""The course's tests: listing, starting and renaming them, the folder that holds them, and Quit."""

from fastapi import APIRouter

router = APIRouter()
