"""These tests use the memory screen in a real UI."""


def test_an_open_list_shows_a_lesson_as_soon_as_it_is_proposed(home, attach):
    home.run("memory", "add", "The tests need Postgres", "--scope", "global")
    home.run("memory", "propose", "Build the assets before a release")
    outer = attach()
    outer.command("k")
    outer.see("The tests need Postgres")
    outer.type("\t")
    outer.see("◆ candidate")  # only the page of everything lists proposals
    home.run("memory", "propose", "Warm the cache before a benchmark")
    outer.see("k3")
