"""A syllabus with one student's tasks laid over it. Nothing of them is on its disk."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from types import ModuleType
from typing import Any

from ...source.skeleton import Skeleton
from ..model import Unit
from ..syllabus import Syllabus
from . import PERSONAL, PRACTICE
from .exercises import TITLES, TaskExercise
from .pool import Pool
from .task import Task, file_of, module_text


class TaskSkeleton(Skeleton):
    """The text of a file of tasks is made only if it is asked for."""

    is_on_disk = False

    def __init__(self, base: Skeleton, tasks: Sequence[Task]) -> None:
        super().__init__(base.folder)
        self.base, self.tasks = base, tasks
        self.units = {file_of(task.unit): task.unit for task in tasks}

    def __reduce__(self) -> tuple[Any, ...]:
        return TaskSkeleton, (self.base, self.tasks)

    def holder_of(self, file: str) -> Skeleton:
        return self if file in self.units else self.base

    def changed_among(self, sources: Mapping[str, str]) -> dict[str, str]:
        own = {file: sources[file] for file in self.units if file in sources}
        return self.base.changed_among(sources) | own

    def text(self, file: str) -> str:
        if file not in self.units:
            return self.base.text(file)
        if file not in self._texts:
            tasks = [task for task in self.tasks if task.unit == self.units[file]]
            definitions = [task.definition for task in tasks]
            self._texts[file] = module_text(tasks[0].unit, definitions, tasks[0].stamp)
        return self._texts[file]

    @cached_property
    def sources(self) -> dict[str, str]:
        return self.base.sources | {file: self.text(file) for file in self.units}

    @cached_property
    def package(self) -> ModuleType:
        return self.base.package


class WithTasks(Syllabus):
    """Practice can be named, but is no part of the whole: nothing lists or marks it."""

    def __init__(self, base: Syllabus, tasks: Sequence[Task]) -> None:
        self.base, self.tasks = base, tuple(tasks)
        self.root, self.loader = base.root, base.loader
        self.skeleton = TaskSkeleton(base.skeleton, self.tasks)
        self._own = {task.unit for task in tasks}
        added = {name: list[Any]() for name in sorted(self._own - base.outline.folders.keys())}
        order, folders = [*base.outline.order, *added], base.outline.folders | added
        self.outline = replace(base.outline, order=order, folders=folders)
        self._written = {}

    @property
    def origin(self) -> Syllabus:
        return self.base

    def units(self) -> list[Unit]:
        return [self._unit(name) for name in self.base.outline.order]

    def written(self, name: str) -> Unit:
        if name not in self._own:
            return self.base.written(name)
        if name not in self._written:
            own = (TaskExercise.of(task) for task in self.tasks if task.unit == name)
            exercises = [replace(exercise, skeleton=self.skeleton) for exercise in own]
            self._written[name] = Unit(name, TITLES.get(name, PRACTICE.title()), exercises)
        return self._written[name]

    def locate(self, exercise: Any, probe: Any = None) -> str:
        return exercise.id if exercise.unit in self._own else self.base.locate(exercise, probe)

    def _unit(self, name: str) -> Unit:
        return self.written(name) if name in self._own else self.base._unit(name)


@lru_cache(maxsize=4)
def with_tasks(syllabus: Syllabus, tasks: tuple[Task, ...]) -> Syllabus:
    """The same value for the same tasks. They take the place of any of their unit."""
    units = {task.unit for task in tasks}
    kept = [task for task in syllabus.tasks if task.unit not in units]
    return WithTasks(syllabus.origin, [*kept, *tasks]) if tasks else syllabus


@lru_cache(maxsize=4)
def dealt_to(syllabus: Syllabus, students: tuple[str, ...]) -> Syllabus:
    """With the personal tasks of the first of them."""
    count = len(syllabus.unit(PERSONAL).exercises)
    return with_tasks(syllabus, Pool.of(syllabus.root).deal(students, count))
