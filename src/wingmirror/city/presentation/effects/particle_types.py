"""The city's sorts of particle."""

from wingmirror.viewer.render.particles import ParticleType

_HOT, _COOLING = (2.0, 0.72, 0.05), (0.9, 0.035, 0.005)
_SOOT, _ASH, _WHITE = (0.02, 0.018, 0.018), (0.16, 0.16, 0.17), (0.8, 0.8, 0.8)

TYRE_SMOKE = ParticleType(1.0, (0.15, 0.75), (_WHITE, _WHITE), 0.4, 0.7, 3.0, 0.7, softness=0.7)
STEAM = ParticleType(1.2, (0.08, 0.5), (_WHITE, (0.5, 0.5, 0.5)), 0.5, 0.3, 3.0, 1.6, softness=0.5)
SMOKE = ParticleType(4.2, (0.25, 1.7), (_SOOT, _ASH), 0.9, 0.9, 1.0, 3.2, softness=0.15)
WISP = ParticleType(2.2, (0.1, 0.7), (_ASH, _ASH), 0.55, 0.3, 2.0, 1.6, softness=0.5)
FLAME = ParticleType(0.75, (0.42, 0.03), (_HOT, _COOLING), 1.0, 0.6, 3.0, 4.2, glow=1, smear=0.1)
EMBER = ParticleType(1.6, (0.04, 0.015), (_HOT, _COOLING), 1.0, 2.5, 1.2, 4.0, glow=1, smear=0.02)
FIREBALL = ParticleType(0.8, (1.5, 0.3), ((2.4, 0.95, 0.1), _COOLING), 1.0, 15.0, 4.5, 5.0, glow=1)
BLAST_SMOKE = ParticleType(2.6, (0.4, 2.2), (_SOOT, _ASH), 0.85, 10.0, 2.6, 3.0, softness=0.15)
FLASH = ParticleType(
    0.09, (0.16, 0.1), ((3.0, 2.4, 1.0), _HOT), 1.0, 3.0, 1.0, 0.0, glow=1, smear=0.05
)
SPARK = ParticleType(
    0.55, (0.03, 0.008), ((3.0, 2.0, 0.6), _HOT), 1.0, 8.0, 1.0, -9.0, glow=1, smear=0.022
)
DEBRIS = ParticleType(0.9, (0.05, 0.04), (_SOOT, _SOOT), 1.0, 5.0, 0.5, -19.0)
GLASS = ParticleType(0.8, (0.035, 0.02), ((0.6, 0.85, 1.0), _WHITE), 1.0, 4.5, 0.5, -19.0)
DUST = ParticleType(
    0.9, (0.12, 0.6), ((0.62, 0.56, 0.48), _WHITE), 0.5, 2.0, 3.5, 0.5, softness=0.7
)
TRAIL = ParticleType(1.4, (0.1, 0.55), (_WHITE, _WHITE), 0.7, 0.4, 2.0, 0.4, softness=0.5)
