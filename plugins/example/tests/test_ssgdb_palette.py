from ssgdb.api.check import check_plugin, sample_graph


def test_it_keeps_the_contract():
    check_plugin("ssgdb_palette")


def test_a_shot_is_linked_most_strongly_to_the_one_of_the_same_place():
    edges = sample_graph("ssgdb_palette", "palette")
    first = edges[edges.src == 0]
    assert first.dst[first.weight.argmax()] == 3
