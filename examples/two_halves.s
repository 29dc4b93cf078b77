// A LinxISA kernel, written by hand. For 2 rows of 256 u16 values, it counts the low bytes of those
// whose high byte is idx[row, 0]. Each half of the rows gets a THISTOGRAM, and TADD joins the two.
//
//   tilehist run two_halves.s src.npy 0x12,0x34

// @argument src: 2x256xui16
// @argument idx: 2x1xui8
// @result counts: 2x256xui32
two_halves:
  C.BSTART.STD
    addi zero, 1, ->x0            // Strides in bytes: of idx,
    addi zero, 512, ->x1          // and of src.
    addi a0, 256, ->x2            // The second half of src.

  BSTART.TMA TLOAD, U8
    C.B.DIM 1, ->LB0
    C.B.DIM 2, ->LB1
    C.B.DIM 4, ->LB2
    B.IOT last, ->U<256B>
    B.IOR a1, x0

  BSTART.TMA TLOAD, U16
    C.B.DIM 128, ->LB0
    C.B.DIM 2, ->LB1
    C.B.DIM 128, ->LB2
    B.IOT last, ->T<512B>
    B.IOR a0, x1

  BSTART.TMA TLOAD, U16
    C.B.DIM 128, ->LB0
    C.B.DIM 2, ->LB1
    C.B.DIM 128, ->LB2
    B.IOT last, ->T<512B>
    B.IOR x2, x1

  // The first half is now T#2. Without .reuse, the second read of U#1 would fault.
  THISTOGRAM <LB0:128, LB1:2, LB2:128, u16, u32, Byte0>, T#2, U#1.reuse, ->M<2KB>
  THISTOGRAM <LB0:128, LB1:2, LB2:128, u16, u32, Byte0>, T#1, U#1, ->M<2KB>

  BSTART.TEPL TADD, U32
    B.DIM zero, 256, ->LB0
    C.B.DIM 2, ->LB1
    B.DIM zero, 256, ->LB2
    B.IOT M#2, M#1, last, ->M<2KB>

  BSTART.TMA TSTORE, U32
    B.DIM zero, 256, ->LB0
    C.B.DIM 2, ->LB1
    B.DIM zero, 256, ->LB2
    B.IOT M#1, last
    B.IOR a2

  C.BSTART.STD RET
    c.setc.tgt ra
  C.BSTOP
