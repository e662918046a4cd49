"""The spectrum and the classifiers, on a real sound server and the real YAMNet."""

import json
import math

import pytest

from tests.support import sounds
from tests.support.waiting import until, until_equal

pytestmark = pytest.mark.audio

TALK = "The quick brown fox jumps over the lazy dog, and then it goes home to sleep for a long while."


def band_of(hertz: float) -> int:
    return int(64 * math.log(hertz / 40) / math.log(16_000 / 40))


def listen(home, *options: object) -> list[dict]:
    return [json.loads(line) for line in home.run("music", "listen", "--json", *options).splitlines()]


def with_yamnet(home) -> None:
    sounds.equip(home, music_classifier="yamnet", music_model=sounds.yamnet())


def test_yamnet_tells_music_from_speech_in_the_systems_output(home, room):
    with_yamnet(home)
    song, talk = sounds.song(home.root), sounds.speech(TALK)
    for played, spoken, label in ((song, talk, "Music"), (talk, song, "Speech")):
        with home.start("music", "listen", "--seconds", 5) as listening:
            until_equal(room.recorders, 1)
            with room.playing(played), room.playing(spoken, "mouth"):
                lines = listening.communicate()[0].decode().splitlines()
        assert 2 <= len(lines) <= 4
        assert lines[-1].startswith(f"{label} "), lines
        until_equal(room.recorders, 0)
        assert home.json("music", "classify", played)[0]["label"] == label
    assert len(home.run("music", "classify", sounds.SONG, "--top", 3).splitlines()) == 3


def test_a_tone_lights_its_band_from_either_source_with_no_model(home, room):
    tone = sounds.tone(home.root, 1000, 0.1)
    assert "zerotui models pull ast" in home.fails(1, "music", "listen")
    for source, sink in (("system", "speaker"), ("microphone", "mouth")):
        with room.playing(tone, sink):
            bands = listen(home, "--source", source, "--spectrum", "--seconds", 1)[-1]["bands"]
        assert (len(bands), bands.index(max(bands)), max(bands)) == (64, band_of(1000), -20)
        assert {level for n, level in enumerate(bands) if abs(n - band_of(1000)) > 1} == {-60}


def test_the_tab_shows_bars_and_labels_and_outlives_the_sound_server(home, room, attach):
    with_yamnet(home)
    typed = home.logger("pane")
    outer = attach("logging", (120, 36))
    outer.command("M")
    outer.see("Press enter to see what is playing on the system's output")
    assert room.recorders() == 0
    outer.type("\r")
    with room.playing(sounds.tone(home.root, 1000, 0.5)):
        x, y = outer.see("1k")
        until(lambda: outer.rows()[y - 5][x] == "█", outer.text)
        outer.see("% Sine wave")
    assert "MIC" not in outer.text()
    outer.type("s")
    outer.see("● MIC")
    with room.playing(sounds.tone(home.root, 100, 0.5), "mouth"):
        x, y = outer.see("─100─")
        until(lambda: outer.rows()[y - 5][x + 1] == "█", outer.text)
    room.unplug()
    outer.see("The microphone has gone")
    outer.miss("MIC")
    outer.type("s")
    outer.see("playing on the system's output")
    outer.type("\r")
    outer.see("It needs PulseAudio")
    outer.command("ax")
    typed.expect(b"x")


def test_the_tab_can_listen_again_after_a_restart(home, room, attach):
    home.logger("pane")
    outer = attach("logging", (120, 36))
    outer.command("M")
    outer.see("Press enter")
    outer.type("\r")
    outer.see("1k")
    home.run("server", "restart")
    outer.see("Press enter")
    outer.type("\r")
    outer.see("1k")


def test_every_band_has_its_own_pitch():
    numpy = sounds.library("numpy")
    from zerotui.features.music import spectrum

    times = numpy.arange(spectrum.SIZE) / spectrum.RATE
    for band in range(64):
        levels = spectrum.bands(0.25 * numpy.sin(2 * numpy.pi * 40 * 400 ** ((band + 0.5) / 64) * times))
        assert levels[band] == max(levels) == -12
    assert set(spectrum.bands(numpy.zeros(spectrum.SIZE))) == {-60}
    assert max(spectrum.bands(numpy.sin(2 * numpy.pi * 1000 * times))) == -3


def test_the_filter_bank_for_ast_matches_kaldi(tmp_path):
    numpy, kaldi = sounds.library("numpy"), sounds.library("kaldi_native_fbank")
    from zerotui.audio import samples
    from zerotui.features.music import mel_frames

    options = kaldi.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type, options.mel_opts.num_bins = 0, "hanning", 128
    noise = numpy.random.default_rng(1).normal(0, 0.1, 170_000).astype("float32")
    for sound in (noise, noise[:401], samples.read(str(sounds.song(tmp_path))), noise[:16_000] * 0):
        oracle = kaldi.OnlineFbank(options)
        oracle.accept_waveform(16_000, sound.tolist())
        oracle.input_finished()
        frames = numpy.array([oracle.get_frame(n) for n in range(oracle.num_frames_ready)])
        numpy.testing.assert_allclose(mel_frames.kaldi_filter_bank(sound), frames, atol=0.01)
        expected = numpy.zeros((1024, 128))
        expected[: len(frames)] = frames[:1024]
        numpy.testing.assert_allclose(
            mel_frames.for_ast(sound), (expected + 4.2677393) / 9.1379948, atol=0.002
        )


def save_model(path, name: str, shape: list, nodes: list, constants: dict) -> None:
    numpy, onnx = sounds.library("numpy"), sounds.library("onnx")
    make = onnx.helper
    graph = make.make_graph(
        [make.make_node(kind, inputs, [output], **options) for kind, inputs, output, options in nodes],
        "stand-in",
        [make.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)],
        [make.make_tensor_value_info(nodes[-1][2], onnx.TensorProto.FLOAT, None)],
        [
            onnx.numpy_helper.from_array(numpy.asarray(value, "float32"), key)
            for key, value in constants.items()
        ],
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(make.make_model(graph, ir_version=8, opset_imports=[make.make_opsetid("", 13)]), path)


def install_stand_in_for_ast(home) -> None:
    """Install a model with AST's interface. Its weights are not to be had here."""
    numpy = sounds.library("numpy")
    folder = home.state / "models" / "onnx-community" / "ast-finetuned-audioset-10-10-0.4593-ONNX"
    mean = ("ReduceMean", ["input_values"], "mean", {"axes": [1], "keepdims": 0})
    nodes = [mean, ("MatMul", ["mean", "bins"], "logits", {})]
    save_model(
        folder / "onnx" / "model.onnx", "input_values", ["batch", 1024, 128], nodes, {"bins": numpy.eye(128)}
    )
    (folder / "config.json").write_text(
        json.dumps({"id2label": {str(n): f"bin {n}" for n in sorted(range(128), key=str)}})
    )


def test_ast_runs_through_a_stand_in_with_its_interface(home):
    install_stand_in_for_ast(home)
    tone = sounds.tone(home.root, 1000, 0.5, 10)
    # (1000 - 32) mel / 21.8 a bin, less one
    assert home.json("music", "classify", tone)[0]["label"] == "bin 43"


def test_a_yamnet_that_takes_the_sound_itself_runs_through_a_stand_in(home):
    """Such an export is not to be had here."""
    install_stand_in_for_ast(home)
    tone = sounds.tone(home.root, 1000, 0.5, 10)
    home.run("music", "classify", tone)  # so that the settings below must replace a loaded model

    nodes = [("ReduceMax", ["waveform"], "peak", {}), ("Mul", ["peak", "shares"], "scores", {})]
    save_model(
        own := home.root / "own" / "yamnet.onnx", "waveform", ["n"], nodes, {"shares": [[0.2, 1], [0.2, 0.6]]}
    )
    home.reconfigure(f'music_classifier = "YAMNet"\nmusic_model = "{own}"')
    assert "Put yamnet_class_map.csv beside it" in home.fails(1, "music", "classify", tone)
    own.with_name("yamnet_class_map.csv").write_bytes(
        b'\xef\xbb\xbfindex,mid,display_name\r\n0,a,Hum\r\n1,b,"Tone, pure"\r\n'
    )
    best = home.json("music", "classify", tone)[0]
    assert (best["label"], round(best["score"], 1)) == ("Tone, pure", 0.4)
    own.write_text("no model")
    assert "Check music_classifier and music_model" in home.fails(1, "music", "classify", tone)
