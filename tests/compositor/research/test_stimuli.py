from compositor.research.stimuli import frame_of


def test_a_frame_follows_its_centre_but_stays_inside_the_photo():
    assert frame_of((400, 900)) == (0, 300, 400, 600)
    assert frame_of((400, 900), (10, 500)) == (0, 350, 400, 650)
    assert frame_of((400, 900), (10, 890)) == (0, 600, 400, 900)
