"""What routes take: the library, its background jobs, and ids."""

from typing import Annotated

from fastapi import Depends, Request
from pydantic import Field

from facefold.library import Library
from facefold.web.jobs import Jobs


# Asynchronous, since a plain function would cost each request another trip to a thread.
async def _library(request: Request) -> Library:
    library: Library = request.app.state.library
    return library


async def _jobs(request: Request) -> Jobs:
    jobs: Jobs = request.app.state.jobs
    return jobs


OpenLibrary = Annotated[Library, Depends(_library)]
RunningJobs = Annotated[Jobs, Depends(_jobs)]
Id = Annotated[int, Field(ge=1, lt=2**53)]
Count = Annotated[int, Field(ge=0, le=10**9)]
