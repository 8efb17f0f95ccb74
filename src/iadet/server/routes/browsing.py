"""Routes for browsing."""

from fastapi import APIRouter

router = APIRouter()
