from keepwell.admin.archive import export_user

from support import texts, user_says


def test_an_older_export_brings_back_no_erased_project_or_record(here, tmp_path):
    store, path = here.store, tmp_path / "ana"
    kite, moss = (store.scope(user="ana", project=name) for name in ("kite", "moss"))
    kite.remember("Kites need wind")
    kite.blocks.create("notes", "for all", within=["project"])
    kite.session("s").append(user_says("hello"))
    erased = moss.remember("Moss is green").record
    moss.remember("Tea is free")
    export_user(path, "ana", url=here.url, api_key=here.key)
    store.erase(user="ana", project="kite")
    store.erase(user="ana", record=erased.id)

    def held():
        everything = store.scope(user="ana").inspect()
        found = sorted(texts(everything.records()))
        return found, len(everything.blocks.list()), len(kite.session("s").turns())

    assert "--revive" in " ".join(here.take(path).notes)
    assert held() == (["Tea is free"], 0, 0)
    here.take(path, revive=True)
    assert held() == (["Kites need wind", "Moss is green", "Tea is free"], 1, 1)
