"""Results: a test's in its book's page, and the term's in the course's."""

from fastapi import APIRouter

book_router = APIRouter()
course_router = APIRouter()
