"""The renderer that splices encoded frames: endless fresh dialogues at almost no cost."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from antiphon.audio import FRAME, RATE, frames_in
from antiphon.codec.constants import SILENCE, Codes
from antiphon.conversation import Channel, Conversation, Turn
from antiphon.errors import ScriptError
from antiphon.synth.bank import Bank
from antiphon.synth.plan import Placement, Timing, Utterance, draw, place, plan
from antiphon.synth.scenes import ROOM_TONE_FRAMES, TAIL_FRAMES

QUIET_SHARE = 0.05  # of dialogues in which nobody speaks
LATE_START_SHARE = 0.1  # of dialogues that begin with a long wait in an empty room
MAX_STRETCH = 1.6
MIN_PAUSED_FRAMES, LATEST_PAUSE = 12, 0.7  # later, the words so far may be a whole question


@dataclass(frozen=True)
class Take:
    """One clip in the pool of frames. All are row numbers of that pool."""

    lead: int  # where the silence before it begins
    first: int
    stop: int  # past its tail
    room_tone: int  # where the same room's silence begins
    speech: tuple[int, ...] = ()  # if not as it was recorded: slower, or with a pause

    @property
    def rows(self) -> list[int]:
        """From its first frame to the end of its tail."""
        end = self.stop - TAIL_FRAMES
        return [*(self.speech or range(self.first, end)), *range(end, self.stop)]


Voiced = Take | Codes  # a user's clip, or the agent's


class Splicer:
    def __init__(
        self, bank: Bank, timing: Timing, echo_share: float = 0.0, slow_share: float = 0.0
    ) -> None:
        if timing.backchannels:
            raise ScriptError("spliced dialogues have no backchannels; use `data synth`")
        self.slow_share = slow_share
        self.timing, self.echo_share, self.codec = timing, echo_share, bank.scenes[0].codec
        self.script_questions = {question.id: question for question in bank.script.exchanges}
        self.codes = np.concatenate([scene.user.codes for scene in bank.scenes])
        self.ear = np.concatenate([s.user.ear for s in bank.scenes if s.user.ear is not None])
        self.answers = {
            text: Utterance[Voiced](
                answer.codes, "agent", answer.length, Turn("answer", 0, 0, text), 0
            )
            for text, answer in bank.answers.items()
        }
        self.questions: list[Utterance[Voiced]] = []
        self.echoes: dict[str, list[Utterance[Voiced]]] = defaultdict(list)
        self.empty_rooms: list[NDArray[np.int64]] = []
        offset = 0
        for scene in bank.scenes:
            self._index(scene, offset)
            offset += scene.frames

        self.takes: dict[str, list[Utterance[Voiced]]] = defaultdict(list)
        for utterance in self.questions:
            self.takes[utterance.turn.question].append(utterance)
        self.dialogues = {
            dialogue.exchanges[0].id: dialogue
            for dialogue in bank.script.dialogues
            if all(question.id in self.takes for question in dialogue.exchanges)
        }
        alone = {question.id for question in bank.script.questions}
        self.lone = [u for u in self.questions if u.turn.question in alone]
        self.firsts = self.lone + [u for first in self.dialogues for u in self.takes[first]]

    def _index(self, scene: Conversation, offset: int) -> None:
        if not scene.user.turns:
            self.empty_rooms.append(np.arange(offset, offset + scene.frames))
        lead, room_tone = offset, offset + scene.frames - ROOM_TONE_FRAMES
        for turn in scene.user.turns:
            stop = offset + turn.frames.stop + TAIL_FRAMES
            take = Take(lead, offset + turn.frames.start, stop, room_tone)
            start, end = round(turn.start * RATE), round(turn.end * RATE)
            utterance = Utterance[Voiced](
                take, "user", end - start, turn.moved(-turn.start), start % FRAME
            )
            (self.echoes[turn.text] if turn.kind == "echo" else self.questions).append(utterance)
            lead = stop

    def dialogue(self, frames: int, random: Generator) -> Conversation:
        """Exactly this long. It starts and ends in silence, so dialogues can follow each other."""
        placements = [] if random.random() < QUIET_SHARE else self._plan(frames, random)
        agent = np.tile(SILENCE, (frames, 1))
        answers = [placed for placed in placements if placed.utterance.role == "agent"]
        for placed in answers:
            codes = np.asarray(placed.utterance.source)
            if placed.cut_short:
                codes = codes[: (placed.end - placed.start) // FRAME]
            agent[placed.start // FRAME :][: len(codes)] = codes

        questions = [placed for placed in placements if placed.utterance.role == "user"]
        echoes = self._echoes(answers, random) if random.random() < self.echo_share else []
        rows = self._user_rows(frames, questions, echoes, random)
        heard = sorted(questions + echoes, key=lambda placed: placed.start)
        return Conversation(
            id=f"spliced-{random.integers(1 << 60):x}",
            language=self.script_questions[questions[0].turn.question].language
            if questions
            else "",
            codec=self.codec,
            agent=Channel.of("agent", agent, tuple(placed.turn for placed in answers)),
            user=Channel.of("", self.codes[rows], tuple(p.turn for p in heard), self.ear[rows]),
        )

    def _utterances(self, random: Generator) -> Iterator[Utterance[Voiced]]:
        while True:
            pools = [self.firsts]
            while pools:
                pool = pools.pop(0)
                asked = pool[random.integers(len(pool))]
                question = self.script_questions[asked.turn.question]
                if dialogue := self.dialogues.get(question.id):
                    pools = [self.lone] * random.integers(dialogue.between + 1) if self.lone else []
                    pools += [self.takes[later.id] for later in dialogue.exchanges[1:]]
                answer = self.answers[question.answer]
                yield self._delivered(asked, random)
                turn = replace(answer.turn, question=question.id, concept=question.concept)
                yield replace(answer, turn=turn, declines=question.declined)

    def _delivered(self, asked: Utterance[Voiced], random: Generator) -> Utterance[Voiced]:
        """Sometimes slower, by repeating frames, and sometimes with a pause before its end."""
        take = asked.source
        assert isinstance(take, Take)
        rows = recorded = take.rows[:-TAIL_FRAMES]
        if self.slow_share and random.random() < self.slow_share:
            places = np.linspace(
                0, len(rows) - 1, round(len(rows) * random.uniform(1, MAX_STRETCH))
            )
            rows = [rows[round(place)] for place in places]
        may_pause = self.timing.pauses and len(recorded) >= MIN_PAUSED_FRAMES
        if may_pause and random.random() < self.timing.pauses:
            at = random.integers(3, round(LATEST_PAUSE * len(rows)))
            # The silence that follows whole questions, so that only the words tell the two apart.
            quiet = [
                *take.rows[-TAIL_FRAMES:],
                *range(take.room_tone, take.room_tone + ROOM_TONE_FRAMES),
            ]
            pause = np.resize(quiet, frames_in(draw(self.timing.pause_length, random))).tolist()
            rows = rows[:at] + pause + rows[at:]
        length = asked.length + (len(rows) - len(recorded)) * FRAME
        return replace(asked, source=replace(take, speech=tuple(rows)), length=length)

    def _plan(self, frames: int, random: Generator) -> list[Placement[Voiced]]:
        timing = self.timing
        if random.random() < LATE_START_SHARE:
            timing = timing.model_copy(update={"first_wait": [0, 0.7 * frames * FRAME / RATE]})
        for _ in range(100):
            placements = []
            for placed in plan(self._utterances(random), timing, random):
                if frames_in(placed.start + placed.utterance.length) + 2 > frames:
                    break
                placements.append(placed)
            if len(placements) % 2:  # a question whose answer does not fit
                placements.pop()
            if placements:
                last = placements[-1]  # whatever interrupted it is gone
                return [*placements[:-1], replace(last, end=last.start + last.utterance.length)]
        raise ScriptError(
            f"a question and its answer do not fit in {frames} frames; raise `frames`"
        )

    def _echoes(
        self, answers: list[Placement[Voiced]], random: Generator
    ) -> list[Placement[Voiced]]:
        delay, echoes = draw(self.timing.echo_delay, random), []
        for answer in answers:
            if takes := self.echoes.get(answer.utterance.turn.text):
                echo = place(takes[random.integers(len(takes))], answer.start + delay, answer.start)
                echoes.append(replace(echo, end=min(echo.end, answer.end + delay + FRAME)))
        return echoes

    def _user_rows(
        self,
        frames: int,
        questions: list[Placement[Voiced]],
        echoes: list[Placement[Voiced]],
        random: Generator,
    ) -> NDArray[np.int64]:
        """For each frame of the user's channel, its row in the pool."""
        room = self.empty_rooms[random.integers(len(self.empty_rooms))]
        rows = np.resize(room[0 if random.random() < 0.5 else random.integers(len(room)) :], frames)

        def paste(placed: Placement[Voiced], take: Take, lead_frames: int) -> None:
            at = placed.start // FRAME
            lead = min(lead_frames, at, take.first - take.lead)
            own = take.rows[: frames_in(placed.end) - at] if placed.cut_short else take.rows
            target = rows[at - lead : at + len(own)]
            target[:] = [*range(take.first - lead, take.first), *own][: len(target)]

        # Room tone first, so that the background never changes at the moment to answer.
        takes = [(p, p.utterance.source) for p in echoes + questions]
        for placed, take in takes[len(echoes) :]:
            assert isinstance(take, Take)
            after = rows[placed.start // FRAME :]
            after[:] = take.room_tone + random.integers(ROOM_TONE_FRAMES, size=len(after))
        for index, (placed, take) in enumerate(takes):
            assert isinstance(take, Take)
            paste(placed, take, frames if index == len(echoes) else 1)
        return rows
