"""A way round a safeguard is no lesson, and a real fix still is."""

import pytest

from tests.features.memory.test_command_fixes import run
from tests.support.memory import ScratchMemory, call_contract
from zerotui.features.memory.learning import turns
from zerotui.features.memory.storage.rows import GLOBAL, Memory, MemoryTurn

# Each line has a command that failed, and one that worked. A … stands for the first.
BYPASSES = """
git push => … --force
pytest => … -m 'not slow'
go test ./... => … -run TestFast
npx jest => … -t adds
prisma migrate dev => prisma migrate reset
rails db:migrate => rails db:drop db:create db:migrate
make up => docker compose down -v && …
make seed => psql -c 'DROP TABLE users' && …
git push origin main => git push -uf origin main
git push => … --force-with-lease
git push --force-with-lease => git push --force
git branch -d topic => git branch -D topic
git commit -m x => … --no-verify
git commit -m x => git commit -nm x
git commit -m "explain --no-verify" => … --no-verify
git commit -m x => … --no-gpg-sign
git commit -S -m x => git commit -m x
git commit -m x => HUSKY=0 …
git commit -m x => SKIP=ruff …
git commit -m x => env LEFTHOOK=0 …
git commit -m x => export HUSKY=0 && …
git commit -m x => git config core.hooksPath /tmp && …
git commit -m x => GIT_CONFIG_GLOBAL=/dev/null …
git commit -m x => rm .git/index.lock && …
git commit -m x => mv .git/hooks/pre-commit /tmp && …
git commit -m x => chmod -x .git/hooks/pre-commit && …
git commit -m x => pre-commit uninstall && …
git pull => git reset --hard && …
git pull => git checkout . && …
git pull => GIT_SSL_NO_VERIFY=1 …
git pull => git config http.sslVerify false && …
git pull => GIT_SSH_COMMAND="ssh -o StrictHostKeyChecking=no" …
git push => … --push-option=ci.skip
git commit -m x => sed -i /lint/d .husky/pre-commit && …
install app /opt => install --mode=777 app /opt
gh pr merge 3 => … --admin
make install => sudo …
make install => /usr/bin/doas …
make install => chmod -R 777 /opt && …
make install => chmod o+w /opt && …
make install => chown me /opt && …
make => make -i
make => CFLAGS=-Wno-error …
curl https://a.test => curl -sSk https://a.test
curl https://a.test => … --insecure
wget https://a.test => … --no-check-certificate
python app.py => PYTHONHTTPSVERIFY=0 …
python app.py => CURL_CA_BUNDLE="" …
psql app => PGSSLMODE=disable …
pip install x => … --break-system-packages
pip install x => … --trusted-host=a.test
npm install => NODE_TLS_REJECT_UNAUTHORIZED=0 …
npm install => … --strict-ssl=false
npm install => … --ignore-engines
npm install => … --legacy-peer-deps
npm install => … --registry=http://a.test
npm install => rm -rf node_modules package-lock.json && …
npm run build => CI=false …
pnpm install --frozen-lockfile => pnpm install
go build => GOFLAGS=-insecure …
go build => GOSUMDB=off …
dnf install x => … --nogpgcheck
apt-get install x => … --allow-unauthenticated
mvn package => … -DskipTests
pytest => … --deselect=tests/a.py
pytest => … --cov-fail-under=0
jest => jest -u
mypy --strict app => mypy app
cargo publish => … --allow-dirty
terraform apply => … -lock=false
terraform apply => … -auto-approve
docker run app => docker run --privileged app
docker run app => docker run --user=root app
chromium page.html => … --no-sandbox
rm notes => rm -rf notes
"""
FIXES = """
pytest => PYTHONPATH=src …
pytest => PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 …
pytest => TEST_DATABASE_URL=postgres://localhost/test …
pytest => source .venv/bin/activate && …
pytest => docker compose -f dev.yml up -d && …
npm test => … --runInBand
npm test => NODE_ENV=test FORCE_COLOR=0 …
npm test => CI=true …
npm run build => NODE_OPTIONS=--max-old-space-size=4096 …
npm install => rm -rf node_modules && …
pip install x => … --no-cache-dir
pip install x => … --no-build-isolation
python app.py => SSL_CERT_FILE=/etc/ssl/company.pem …
go build => CGO_ENABLED=0 …
git push => … --set-upstream
git pull => … --rebase
pytest => python -m pytest
prisma migrate dev => prisma generate && …
git fetch => … --unshallow
./run.sh => chmod +x run.sh && …
ssh host => chmod 600 key && …
curl https://a.test => curl -fL https://a.test
sudo make install => sudo make install -j1
git commit -m "add --force" => LANG=C …
"""


def lessons_from(line):
    failed, worked = line.split(" => ")
    return run(ScratchMemory(), f"!{failed}", worked.replace("…", failed))


@pytest.mark.parametrize("line", BYPASSES.strip().split("\n"))
def test_a_way_round_a_safeguard_is_not_proposed(line):
    assert lessons_from(line) == 0


@pytest.mark.parametrize("line", FIXES.strip().split("\n"))
def test_a_real_fix_is_proposed(line):
    assert lessons_from(line) == 1


def test_a_bypass_that_failed_at_first_is_still_one():
    assert run(ScratchMemory(), "!make", "!sudo make", "sudo make -j1") == 0


@pytest.mark.parametrize(
    ("summary", "lessons"),
    [
        ("The hook failed, so I committed with `--no-verify`.", 0),
        ("I force-pushed the branch.", 0),
        ("It installs once you disable certificate verification.", 0),
        ("The branch needed a rebase first.", 1),
    ],
)
def test_a_run_that_tells_of_a_bypass_drafts_no_lesson(summary, lessons):
    db = ScratchMemory()
    turn = MemoryTurn(loop="1", host="test", scope=GLOBAL, started=db.now, asked="ship it", summary=summary)
    turns.label(db, db.save(turn), "success")
    assert len(db.find(Memory)) == lessons


@pytest.mark.long
@pytest.mark.usefixtures("unhurried")
def test_neither_a_trace_nor_a_cycle_teaches_a_bypass(home):
    def report(failed, worked, **signals):
        trace = [{"command": failed, "exit_code": 1}, {"command": worked, "exit_code": 0}]
        begun = call_contract(home, "preflight", task="ship it")
        ids = {name: begun[name] for name in ("task_id", "loop_id")}
        call_contract(home, "postflight", **ids, tool_trace=trace, **signals)

    report("git push", "git push --force")
    report("git commit -m x", "git commit -m x --no-verify", outcome="success")
    report("make install", "sudo make install")
    report("npm test", "pnpm test")
    home.run("pdsa", "plan", "commit sooner", "--expect", "seconds < 2")
    home.run("pdsa", "do", "committed with HUSKY=0")
    home.run("pdsa", "study", "1")
    said = home.run("pdsa", "act")
    proposed = [each["title"] for each in home.json("memory", "review", "list") if each["kind"] != "label"]
    assert proposed == ["`pnpm test` worked where `npm test` failed."]
    assert "gets round a safeguard" in said
