"""A RIS problem from a Sionna RT scene. Needs `pip install sionna-rt`, and LLVM 19 on a CPU."""

from sionna import rt

import bitjoule as bj


def panel(rows, columns):
    return rt.PlanarArray(num_rows=rows, num_cols=columns, pattern="iso", polarization="V")


def trace(scene, source, source_array, ends, end_array):
    """The narrowband channel (antennas of all ends, antennas of the source)."""
    scene.tx_array, scene.rx_array = source_array, end_array
    devices = [rt.Transmitter("source", position=source)]
    devices += [rt.Receiver(f"end{i}", position=end) for i, end in enumerate(ends)]
    for device in devices:
        scene.add(device)
    paths = rt.PathSolver()(scene, max_depth=3, synthetic_array=True)
    # Normalised delays would drop each link's phase, which the surface must match to the others.
    response = paths.cfr(frequencies=[0.0], normalize_delays=False, out_type="numpy")
    for device in devices:
        scene.remove(device.name)
    return response.reshape(-1, source_array.num_ant)


def ris_problem(scene, station, surface, users, antennas=(1, 8), elements=(8, 8), **fields):
    """Positions are in metres. Each element re-radiates like an isotropic antenna."""
    station_array, surface_array, single = panel(*antennas), panel(*elements), panel(1, 1)
    return bj.ris.Problem(
        bs_ris=trace(scene, station, station_array, [surface], surface_array),
        ris_user=trace(scene, surface, surface_array, users, single),
        direct=trace(scene, station, station_array, users, single),
        **fields,
    )


if __name__ == "__main__":
    city = rt.load_scene(rt.scene.munich)
    city.frequency = 3.5e9
    places = [[45 + 5 * i, 90, 1.5] for i in range(3)]
    problem = ris_problem(city, [8.5, 21, 27], [45, 80, 10], places, power="40dBm", noise="-94dBm")
    print(bj.ris.compare(problem, ["dual", "random-phases", "no-ris"]))
