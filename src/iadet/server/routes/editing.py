"""Routes for editing."""

from fastapi import APIRouter

router = APIRouter()
