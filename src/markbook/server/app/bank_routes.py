"""The question bank, in the course's page."""

from fastapi import APIRouter

router = APIRouter()
