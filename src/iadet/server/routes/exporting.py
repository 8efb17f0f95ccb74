"""Routes for exporting."""

from fastapi import APIRouter

router = APIRouter()
