import subprocess

import pytest

from keepwell.sessions.project import project_of


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True)


def repository(folder, remote=None):
    folder.mkdir(parents=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", "Start")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def test_two_repositories_of_one_name_are_two_projects(tmp_path):
    assert project_of(repository(tmp_path / "a/api")) != project_of(repository(tmp_path / "b/api"))


def test_a_worktree_or_a_subfolder_is_the_same_project(tmp_path):
    main = repository(tmp_path / "api")
    (main / "src").mkdir()
    git(main, "worktree", "add", tmp_path / "feature")
    assert project_of(main) == project_of(main / "src") == project_of(tmp_path / "feature")


@pytest.mark.parametrize(
    "remote",
    [
        "git@example.com:acme/api.git",
        "ssh://git@example.com:22/acme/api",
        "https://ana:p@ss@Example.com/acme/api.git/",
    ],
)
def test_every_form_of_a_remote_names_one_project(tmp_path, remote):
    assert project_of(repository(tmp_path / "clone", remote)) == "example.com/acme/api"


def test_a_folder_without_git_is_its_full_path(tmp_path):
    assert project_of(tmp_path / "gone") == str(tmp_path.resolve() / "gone")
