// Sorts each row of 32-bit keys stably, a byte at a time, and moves a payload with them. A byte's
// cumulative histogram tells `scatter` where the keys with each value of that byte begin.

!keys = !hist.tile<?x?xui32>
!load = !hist.tile<?x?xf32>
!counts = !hist.tile<?x256xui32>

func.func @radix_sort(%keys: !keys, %payload: !load) -> (!keys, !load) {
  %counts0 = hist.histogram %keys byte 0 unfiltered : (!keys) -> !counts
  %counts1 = hist.histogram %keys byte 1 unfiltered : (!keys) -> !counts
  %counts2 = hist.histogram %keys byte 2 unfiltered : (!keys) -> !counts
  %counts3 = hist.histogram %keys byte 3 : (!keys) -> !counts

  %keys0, %load0 = hist.scatter %keys, %counts0 byte 0 carry %payload
      : (!keys, !counts, !load) -> (!keys, !load)
  %keys1, %load1 = hist.scatter %keys0, %counts1 byte 1 carry %load0
      : (!keys, !counts, !load) -> (!keys, !load)
  %keys2, %load2 = hist.scatter %keys1, %counts2 byte 2 carry %load1
      : (!keys, !counts, !load) -> (!keys, !load)
  %keys3, %load3 = hist.scatter %keys2, %counts3 byte 3 carry %load2
      : (!keys, !counts, !load) -> (!keys, !load)
  func.return %keys3, %load3 : !keys, !load
}
