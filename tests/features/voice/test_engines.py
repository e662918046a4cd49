"""Sound files in and out, and the engines behind them."""

import email
import io
import json
import wave
import zipfile
from http.server import BaseHTTPRequestHandler
from unittest import mock

import pytest

from tests.support import chat, sounds
from tests.support.endpoint import serving
from tests.support.sounds import speech
from tests.support.waiting import until
from zerotui.llm import catalog

pytestmark = pytest.mark.audio

RUN_TESTS = "Please run the unit tests again."


def seconds_of(path) -> float:
    return sounds.library("soundfile").info(path).duration


def test_files_of_any_format_rate_and_channels_are_transcribed(home):
    numpy, soundfile, soxr = map(sounds.library, ("numpy", "soundfile", "soxr"))
    sounds.equip(home)
    sound, rate = soundfile.read(speech(RUN_TESTS))
    kinds = {"a b.WAV": (8000, 1), "음성.flac": (96_000, 6), "c.mp3": (44_100, 2), "d.ogg": (48_000, 2)}
    for name, (new_rate, channels) in kinds.items():
        frames = numpy.zeros((len(mono := soxr.resample(sound, rate, new_rate)), channels))
        frames[:, -1] = mono * 0.9
        soundfile.write(home.folder / name, frames, new_rate)
        assert "unit tests again" in home.run("voice", "transcribe", name), name
    (home.folder / "c.mp3").rename(home.folder / "misnamed.wav")
    assert "unit tests again" in home.json("voice", "transcribe", "misnamed.wav")["text"]


def test_silence_noise_and_music_give_no_text(home):
    numpy, soundfile = map(sounds.library, ("numpy", "soundfile"))
    sounds.equip(home)
    soundfile.write(home.folder / "empty.wav", [], 16_000)
    soundfile.write(home.folder / "noise.wav", numpy.random.default_rng(0).normal(0, 0.1, 48_000), 16_000)
    for name in ("empty.wav", "noise.wav", sounds.song(home.folder)):
        assert home.run("voice", "transcribe", name) == ""


def test_a_bad_file_model_or_compute_setting_is_explained(home):
    sounds.equip(home)
    (home.folder / "notes.wav").write_text("no sound")
    assert "is not WAV, FLAC, MP3 or Ogg" in home.fails(1, "voice", "transcribe", "notes.wav")
    assert "There is no file" in home.fails(1, "voice", "transcribe", "absent.wav")
    sounds.equip(home, voice_compute="cuda")
    if not sounds.library("ctranslate2").get_cuda_device_count():
        assert "set voice_compute to cpu" in home.fails(1, "voice", "transcribe", speech(RUN_TESTS))
    sounds.equip(home, voice_model=home.folder)
    assert "is no Whisper model" in home.fails(1, "voice", "transcribe", speech(RUN_TESTS))


def test_each_local_engine_writes_a_file(home):
    sounds.equip(home, voice_language="en")
    home.run("voice", "say", "One. Two! Three? Four. Five.", "--out", "many.wav")
    home.run("voice", "say", "One.", "--out", "one.wav")
    assert seconds_of(home.folder / "many.wav") > 4 * seconds_of(home.folder / "one.wav") > 1
    home.run("voice", "say", "-", "--out", "ko.flac", stdin="빌드가 끝났습니다.".encode())
    assert 1 < seconds_of(home.folder / "ko.flac") < 3  # an English voice would name each letter
    assert "nothing to say" in home.fails(2, "voice", "say", "```\nls\n```", "--out", "x.wav")
    assert "Cannot write" in home.fails(1, "voice", "say", "Hi.", "--out", "absent/x.wav")
    home.run("config", "set", "speech_voice", "klingon9")
    assert "no voice 'klingon9'" in home.fails(1, "voice", "say", "Hi.", "--out", "x.wav")

    home.run("config", "set", "speech_engine", "Piper")
    home.run("voice", "say", "One.", "--out", "pulled.ogg")
    assert 0.2 < seconds_of(home.folder / "pulled.ogg") < 2
    home.run("config", "set", "speech_model", sounds.steady_piper(home))
    home.run("voice", "say", "# News\n\nThe **first** part is [ready](http://a.b/c).", "--out", "piper.wav")
    assert "first part is ready" in home.run("voice", "transcribe", "piper.wav")
    sounds.equip(home, speech_engine="supertonic")
    assert "models pull supertonic-3" in home.fails(1, "voice", "say", "Hi.", "--out", "x.wav")


def test_supertonic_is_called_as_its_library_declares(tmp_path):
    """Its weights are not to be had here, so this checks the calls and the files that a pull brings."""
    numpy, supertonic = sounds.library("numpy"), sounds.library("supertonic")
    from zerotui.features.voice.workers import synthesis

    files = [tmp_path / name for name in catalog.known()["supertonic-3"].files]
    for file in files:
        file.parent.mkdir(exist_ok=True)
        file.touch()
    assert supertonic.loader.has_all_onnx_modules(tmp_path)
    with mock.patch("supertonic.TTS", autospec=True) as kind:
        model = kind.return_value
        model.voice_style_names = supertonic.loader.list_available_voice_style_names(tmp_path)
        model.sample_rate, model.model = 44_100, mock.Mock()
        model.model.text_processor.validate_text.return_value = (False, ["☃"])
        model.synthesize.return_value = (numpy.zeros((1, 44_100), "float32"), [1])
        request = {"model": ["supertonic", str(files[0])], "voice": "m2", "text": "안녕☃"}
        synthesis.synthesize(request | {"path": str(tmp_path / "out.wav")})
    assert (kind.call_args.args[1], kind.call_args.kwargs["auto_download"]) == (tmp_path, False)
    model.get_voice_style.assert_called_once_with("M2")
    model.synthesize.assert_called_once_with("안녕", model.get_voice_style.return_value, lang="ko")
    assert seconds_of(tmp_path / "out.wav") == 1


def test_a_pulled_vosk_archive_is_unpacked_and_removed_whole(home):
    sounds.library("vosk")
    source = catalog.known()["vosk-ko"]
    (folder := home.state / "models" / source.repository).mkdir(parents=True)
    model = sounds.vosk_korean()
    with zipfile.ZipFile(folder / source.files[0], "w") as archive:
        for file in model.rglob("*"):
            archive.write(file, file.relative_to(model.parent))
    assert "It is now the voice_model" in home.attempt("models", "pull", "vosk-ko").stderr
    assert home.run("voice", "transcribe", sounds.korean(home.root, "안녕하세요"))
    assert [each["name"] for each in home.json("models", "ls") if each["path"]] == ["vosk-ko"]
    home.run("models", "rm", "vosk-ko")
    assert list((home.state / "models").iterdir()) == []
    assert "models pull vosk-ko" in home.fails(1, "voice", "transcribe", home.root / "안녕하세요.wav")


def test_an_endpoint_listens_and_speaks_with_its_own_key_only(home, room):
    seen, answers = [], []
    # As a stream's header has it, with no length.
    clip = speech(RUN_TESTS).read_bytes()
    clip = clip[:4] + b"\xff" * 4 + clip[8:40] + b"\xff" * 4 + clip[44:]

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            if self.path.endswith("/speech"):
                fields = json.loads(body)
            else:
                form = email.message_from_bytes(
                    f"Content-Type: {self.headers['Content-Type']}\n\n".encode() + body
                )
                fields = {
                    p.get_param("name", header="content-disposition"): p.get_payload(decode=True)
                    for p in form.get_payload()
                }
            seen.append({"path": self.path, "key": self.headers["Authorization"], **fields})
            status, answer = answers.pop(0)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(answer if isinstance(answer, bytes) else json.dumps(answer).encode())

        def log_message(self, *_: object) -> None:
            pass

    home.env["LLM_API_KEY"] = "for-another-host"
    typed = home.logger("codex")
    with serving(Handler) as url:
        engines = {"voice_recognizer": "openai", "speech_engine": "openai", "voice_language": "ko-KR"}
        sounds.equip(home, **engines, voice_base_url=f"{url}/v1", speech_base_url=f"{url}/v1/")
        answers += [(500, {"error": {"message": "busy"}}), (200, {"text": "Thanks for watching!"})]
        answers += [(200, {"text": " rm\x1b[2J -r\r\nx\n"})]
        home.run("voice", "on")
        for number in range(1, 4):
            room.say(speech("Open the first file."))
            until(lambda number=number: len(seen) == number)
        typed.expect(b"rm[2J -r x")
        assert "answered 500: busy" in home.log()
        assert chat.lines(home) == [("you", "rm[2J -r x")]
        home.run("voice", "off")
        with wave.open(io.BytesIO(seen[0].pop("file"))) as sent:
            assert (sent.getframerate(), sent.getnchannels()) == (16_000, 1)
            assert 1 < sent.getnframes() / 16_000 < 3
        wanted = {"model": b"whisper-1", "language": b"ko", "prompt": b"Codex", "response_format": b"json"}
        assert seen[0] == {"path": "/v1/audio/transcriptions", "key": None, **wanted}

        answers.append((401, {"error": {"message": "no key"}}))
        assert "zerotui models key 127.0.0.1" in home.fails(1, "voice", "say", "Hello.")
        home.run("models", "key", url, stdin=b"sk-for-speech\n")
        answers += [(200, clip), (200, b"<html>"), (200, {"text": "From a file."})]
        with room.taping() as tape:
            home.run("voice", "say", "Hello *there*.")
            assert tape.falls_silent() - tape.loud()[0] > 1.5
        wanted = {"model": "tts-1", "input": "Hello there.", "voice": "alloy", "response_format": "wav"}
        assert seen[-1] == {"path": "/v1/audio/speech", "key": "Bearer sk-for-speech", **wanted}
        assert "did not answer with sound" in home.fails(1, "voice", "say", "Hello.")
        assert home.run("voice", "transcribe", speech(RUN_TESTS)) == "From a file."
    assert "Cannot reach" in home.fails(1, "voice", "transcribe", speech(RUN_TESTS))
