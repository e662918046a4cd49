"""The container hands services to what it calls, and one container can stand in for another."""

from dataclasses import dataclass

from zerotui.runtime.services import Services


@dataclass(eq=False)
class Clock:
    hour: int = 0


@dataclass(eq=False)
class Alarm:
    clock: Clock


def test_a_call_gets_services_for_what_is_not_given_whatever_its_arguments_are_called():
    def tool(context, clock: Clock, /, **arguments):
        return context, clock, arguments

    services = Services()
    assert services.call(tool, "given", clock=7) == ("given", services.get(Clock), {"clock": 7})


def test_a_stand_in_reaches_what_is_called_but_not_the_shared_services():
    shared = Services()
    own = Services(Clock(9), shared=shared)
    assert own.call(Alarm).clock.hour == 9
    assert own.get(Alarm) is shared.get(Alarm)
    assert own.get(Alarm).clock.hour == 0
