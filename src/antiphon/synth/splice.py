"""The renderer that splices encoded frames: endless fresh dialogues at almost no cost."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from antiphon.audio import FRAME, RATE, frames_in
from antiphon.codec.constants import SILENCE
from antiphon.conversation import Channel, Conversation, Turn
from antiphon.errors import ScriptError
from antiphon.synth.asker import Asker, Variety, Voiced, said
from antiphon.synth.bank import Bank
from antiphon.synth.plan import BREATH, Placement, Timing, draw, place, plan
from antiphon.synth.pool import Take
from antiphon.synth.scenes import ROOM_TONE_FRAMES

QUIET_SHARE = 0.05  # of dialogues in which nobody speaks
LATE_START_SHARE = 0.1  # of dialogues that begin with a long wait in an empty room
MURMUR_DELAY = RATE // 5  # from the start of the agent's answer, and at most so far past its end

Placements = list[Placement[Voiced]]


class Splicer:
    def __init__(self, bank: Bank, timing: Timing, variety: Variety) -> None:
        self.pool, self.timing, self.variety = bank.pool, timing, variety
        self.asker = Asker(bank, timing, variety)

    def dialogue(self, frames: int, random: Generator, fresh: bool = False) -> Conversation:
        """Exactly this long. It starts and ends in silence, so dialogues can follow each other.

        A `fresh` one follows nothing, so a fact that it has not told is not known.
        """
        placements = [] if random.random() < QUIET_SHARE else self._plan(frames, random, fresh)
        agent = np.tile(SILENCE, (frames, 1))
        answers = [placed for placed in placements if placed.utterance.role == "agent"]
        for placed in answers:
            codes = np.asarray(placed.utterance.source)
            if placed.cut_short:
                codes = codes[: (placed.end - placed.start) // FRAME]
            agent[placed.start // FRAME :][: len(codes)] = codes

        questions = [placed for placed in placements if placed.utterance.role == "user"]
        others = self._echoes(answers, random) if random.random() < self.variety.echo_share else []
        others += self._murmurs(placements, frames, random)
        rows = self._user_rows(frames, questions, answers, others, random)
        heard = tuple(placed.turn for placed in sorted(questions + others, key=lambda p: p.start))
        return Conversation(
            id=f"spliced-{random.integers(1 << 60):x}",
            language=self.asker.languages[questions[0].turn.question] if questions else "",
            codec=self.pool.codec,
            agent=Channel.of("agent", agent, tuple(placed.turn for placed in answers)),
            user=Channel.of("", self.pool.codes[rows], heard, self.pool.ear[rows]),
        )

    def _plan(self, frames: int, random: Generator, fresh: bool) -> Placements:
        timing = self.timing.model_copy(update={"pauses": 0})  # the asker makes them
        if random.random() < LATE_START_SHARE:
            timing = timing.model_copy(update={"first_wait": [0, 0.7 * frames * FRAME / RATE]})
        for _ in range(100):
            placements = []
            for placed in plan(self.asker.utterances(random, fresh), timing, random):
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

    def _echoes(self, answers: Placements, random: Generator) -> Placements:
        delay, echoes = draw(self.timing.echo_delay, random), []
        for answer in answers:
            if takes := self.pool.echoes.get(answer.utterance.turn.text):
                take = takes[random.integers(len(takes))]
                heard = said(take, Turn("echo", 0, 0, take.text))
                echo = place(heard, answer.start + delay, answer.start)
                echoes.append(replace(echo, end=min(echo.end, answer.end + delay + FRAME)))
        return echoes

    def _murmurs(self, placements: Placements, frames: int, random: Generator) -> Placements:
        """Answers are short, so a murmur may outlast the one that it begins in."""
        murmurs, takes = [], self.pool.murmurs
        nexts = [question.start for question in placements[2::2]] + [frames * FRAME]
        for answer, following in zip(placements[1::2], nexts, strict=False):
            expected = self.timing.backchannels * (answer.end - answer.start) / RATE / 60
            if takes and random.random() < expected:
                take = takes[random.integers(len(takes))]
                start = int(random.integers(answer.start, answer.end)) + MURMUR_DELAY
                murmur = place(said(take, Turn("backchannel", 0, 0, take.text)), start)
                murmurs += [murmur] * (murmur.end + BREATH < following)
        return murmurs

    def _user_rows(
        self,
        frames: int,
        questions: Placements,
        answers: Placements,
        others: Placements,
        random: Generator,
    ) -> NDArray[np.int64]:
        """For each frame of the user's channel, its row in the pool."""
        room = self.pool.empty_rooms[random.integers(len(self.pool.empty_rooms))]
        rows = np.resize(room[0 if random.random() < 0.5 else random.integers(len(room)) :], frames)

        def paste(placed: Placement[Voiced], take: Take, lead_frames: int) -> None:
            at, own = placed.start // FRAME, [*take.speech, *take.tail]
            lead = take.lead[len(take.lead) - min(lead_frames, at, len(take.lead)) :]
            own = own[: frames_in(placed.end) - at] if placed.cut_short else own
            target = rows[at - len(lead) : at + len(own)]
            target[:] = [*lead, *own][: len(target)]

        # Room tone first, so that the background never changes at the moment to answer. Then the
        # empty room returns: the codec hears a long silence otherwise than one just after speech.
        takes = [(p, p.utterance.source) for p in others + questions]
        for (placed, take), answer in zip(takes[len(others) :], answers, strict=True):
            assert isinstance(take, Take)
            after = rows[placed.start // FRAME : frames_in(answer.end) + ROOM_TONE_FRAMES]
            after[:] = take.room_tone + random.integers(ROOM_TONE_FRAMES, size=len(after))
        for index, (placed, take) in enumerate(takes):
            assert isinstance(take, Take)
            paste(placed, take, frames if index == len(others) else 1)
        return rows
